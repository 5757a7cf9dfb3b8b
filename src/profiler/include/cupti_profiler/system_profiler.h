#pragma once

#include <memory>
#include <vector>

#include "export.h"
#include "tracked_process.h"

namespace cupti_profiler {

struct SystemProfilerConfig {
  uint64_t samplingFrequencyHz = 100;
  std::vector<TrackedProcess> Processes;
  uint64_t flushIntervalMs = 5000;
  std::string outputFile;
  ProcessDiscovery discovery;
};

// Samples CPU and memory, of the machine and of each process.
class CUPTI_PROFILER_EXPORT SystemProfiler {
 public:
  SystemProfiler();
  SystemProfiler(SystemProfiler&&) noexcept;
  SystemProfiler& operator=(SystemProfiler&&) noexcept;
  ~SystemProfiler();

  void Configure(const SystemProfilerConfig& config);
  void Start();
  void SignalStop();  // returns at once
  void Stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupti_profiler
