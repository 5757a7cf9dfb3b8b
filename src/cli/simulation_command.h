#pragma once

#include "base/files.h"
#include "base/thread_pool.h"
#include "cli/gpu_arguments.h"
#include "cli/study_outputs.h"
#include "run/run.h"

namespace warpglass::cli {

// What `sim` and `demo` share: everything but the input.
class SimulationCommand : public Command {
 public:
  void declare(Arguments& arguments) override;

 protected:
  ExitStatus simulate(const Path& input);

  std::optional<bool> resumes_;  // none for a command without --resume

 private:
  GpuArguments gpu_;
  StudyOutputs outputs_;
  RunOptions options_;
  bool no_reuse_ = false;
  bool shows_each_launch_ = false;
  int64_t threads_ = std::min(available_cores(), 16);
  int64_t sample_interval_ = 0;
  std::optional<std::string> launch_mode_;
};

}  // namespace warpglass::cli
