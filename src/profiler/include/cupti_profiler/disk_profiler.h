#pragma once

#include <memory>
#include <vector>

#include "export.h"
#include "tracked_process.h"

namespace cupti_profiler {

struct DiskProfilerConfig {
  uint64_t samplingFrequencyHz = 10;
  std::vector<std::string> devices;
  std::vector<TrackedProcess> Processes;
  uint64_t flushIntervalMs = 5000;
  std::string outputFile;
  ProcessDiscovery discovery;
};

// Samples storage traffic, of each device and of each process.
class CUPTI_PROFILER_EXPORT DiskProfiler {
 public:
  DiskProfiler();
  DiskProfiler(DiskProfiler&&) noexcept;
  DiskProfiler& operator=(DiskProfiler&&) noexcept;
  ~DiskProfiler();

  void Configure(const DiskProfilerConfig& config);
  void Start();
  void SignalStop();  // returns at once
  void Stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupti_profiler
