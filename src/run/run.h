// Simulates a workload: emulates each launch, or reads its trace, and times all of it on one device.
#pragma once

#include "report/results.h"
#include "run/inputs.h"

namespace warpglass {

class RunJournal;

struct RunOptions {
  std::string kernels;                 // see choose_launches
  bool cold = false;                   // flush the caches before each launch
  bool reuse = false;                  // time samples of the launches that repeat, and estimate the rest
  bool survives_bad_launches = false;  // one of several that is bad input fails alone, instead of throwing
  int threads = 1;
  SimulationOptions simulation;  // its progress callback is replaced
  bool shows_progress = false;
  // Called in the launches' order, by one thread at a time.
  std::function<void(const KernelResult&)> on_result;
  std::function<void(const std::string&)> on_warning;
  // Called now and then, on any thread. It may throw, to stop the run.
  std::function<void()> checkpoint;
  std::optional<LaunchMode> launch_mode;  // in place of how each node really reached the GPU
  RunJournal* journal = nullptr;          // for the command line, which keeps and resumes unfinished runs
  // As one of many repetitions, at the clock that holds chip.power_limit. on_result is then called at the end.
  bool sustained = false;
  // Afterwards, time each kernel that matters again with its likely faults removed. on_result comes before that.
  bool advises = false;
};

// A kernel that fails has its error in its result. Bad input throws InputError.
RunResult simulate_workload(const RunInput& input, const GpuConfig& gpu, const RunOptions& options);
// The same for launches that follow each other on one stream.
RunResult simulate_run(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const RunOptions& options);

// The preset of the GPU that the workload was captured on, or else the default one.
std::string default_gpu_for(const Workload& workload);

}  // namespace warpglass
