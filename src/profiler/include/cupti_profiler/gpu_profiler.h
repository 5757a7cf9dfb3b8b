#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "export.h"

namespace cupti_profiler {

struct ProfilerConfig {
  int deviceIndex = 0;
  uint64_t samplingFrequencyHz = 10000;
  uint64_t hwBufferSize = 536870912;
  uint64_t maxSamples = 50000;       // the most that one decode may deliver
  std::vector<std::string> metrics;  // none selects the default set
  uint64_t flushIntervalMs = 10000;  // 0 writes at Stop
  std::string outputFile;            // empty keeps the samples for DrainSamples
  uint64_t decodeIntervalMs = 100;
};

struct SamplerRange {
  size_t rangeIndex = 0;
  uint64_t startTimestamp = 0;
  uint64_t endTimestamp = 0;
  std::vector<double> metricValues;
};

// Samples the counters of one whole GPU. Errors are std::runtime_errors.
class CUPTI_PROFILER_EXPORT GpuProfiler {
 public:
  GpuProfiler();
  GpuProfiler(GpuProfiler&&) noexcept;
  GpuProfiler& operator=(GpuProfiler&&) noexcept;
  ~GpuProfiler();

  void Configure(const ProfilerConfig& config);
  void Start();
  void Stop();

  // Takes the samples that are not yet in the file; they will not reach it.
  std::vector<SamplerRange> DrainSamples();

  // Valid after Configure.
  std::string GetDeviceName() const;
  std::string GetChipName() const;
  double GetPeakDramBwGbps() const;

 private:
  friend struct GpuProfilerInternals;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupti_profiler
