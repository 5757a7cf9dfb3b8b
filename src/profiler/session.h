#pragma once

#include <deque>

#include "profiler/config.h"
#include "profiler/gpu/gpu_probe.h"

namespace warpglass::profiler {

// The probes of one configuration and their manifest: what ProfilerSuite and `warpglass profile` share.
class Session {
 public:
  void load(wire::ProfilerSuiteConfig config);
  void configure();
  void start();
  // The same in two steps, for a program that is not this one. With `gpus_paused` the caller takes the GPUs' bursts.
  // `launches_folder` goes into the manifest. Process 0 of the configuration becomes `pid`.
  void start_before_program(bool gpus_paused, const std::string& launches_folder);
  void follow(uint32_t pid);
  void stop();

  // The devices that are being sampled.
  std::vector<cupti_profiler::ProfilerConfig> sampled_gpus() const;
  std::vector<GpuProbe*> gpu_probes();

  cupti_profiler::GpuProfiler& first_gpu() { return gpus_.front().probe; }
  cupti_profiler::SystemProfiler system;
  cupti_profiler::DiskProfiler disk;
  cupti_profiler::EventProfiler events;

 private:
  struct Gpu {
    cupti_profiler::GpuProfiler probe;
    cupti_profiler::ProfilerConfig config;
    bool usable = false;
  };

  void give_up_on(Gpu& gpu, const std::exception& error);
  void start_gpus(bool paused);
  void start_power();
  void write_manifest();

  wire::ProfilerSuiteConfig config_;
  wire::SessionMetadata manifest_;
  std::deque<Gpu> gpus_ = std::deque<Gpu>(1);  // never shrinks: callers hold references
  PowerProbe power_;
  bool samples_power_ = false;
  std::string last_warning_;
  bool loaded_ = false;
  bool configured_ = false;
  bool running_ = false;
};

}  // namespace warpglass::profiler
