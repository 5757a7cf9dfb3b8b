#pragma once

#include "disk_profiler.h"
#include "event_profiler.h"
#include "gpu_profiler.h"
#include "system_profiler.h"

namespace cupti_profiler {

// The four probes under one configuration. A bad configuration throws std::runtime_error; a GPU that cannot be sampled
// gives one message on stderr, and the other probes carry on.
class CUPTI_PROFILER_EXPORT ProfilerSuite {
 public:
  ProfilerSuite();
  ProfilerSuite(ProfilerSuite&&) noexcept;
  ProfilerSuite& operator=(ProfilerSuite&&) noexcept;
  ~ProfilerSuite();

  void LoadConfig(const std::string& pbtxtPath);
  void LoadConfigFromBytes(const std::string& serializedProto);
  void Configure();
  void Start();
  void Stop();

  GpuProfiler& GetGPUProfiler();
  SystemProfiler& GetSystemProfiler();
  DiskProfiler& GetDiskProfiler();
  EventProfiler& GetEventProfiler();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupti_profiler
