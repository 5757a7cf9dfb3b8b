#pragma once

#include "base/files.h"
#include "base/thread_pool.h"
#include "cli/gpu_arguments.h"
#include "cli/study_outputs.h"
#include "run/run.h"

namespace warpglass::cli {

// What `sim`, `demo` and `run` share: everything but the input.
class SimulationCommand : public Command {
 public:
  void declare(Arguments& arguments) override;

 protected:
  static constexpr const char* kEachLaunchHint =
      "\n--each-launch describes every launch, and --kernels chooses some.\n";

  ExitStatus simulate(const Path& input);
  // Completes the options, and refuses outputs that cannot be written.
  GpuConfig prepare(const RunInput& found);
  bool describes_launches(size_t count) const;

  std::optional<bool> resumes_;  // none for a command without --resume
  StudyOutputs outputs_;
  RunOptions options_;

 private:
  GpuArguments gpu_;
  bool no_reuse_ = false;
  bool shows_each_launch_ = false;
  int64_t threads_ = std::min(available_cores(), 16);
  int64_t sample_interval_ = 0;
  std::optional<std::string> launch_mode_;
};

}  // namespace warpglass::cli
