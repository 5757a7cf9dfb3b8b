#pragma once

#include "check/check_report.h"
#include "check/launch_check.h"
#include "run/inputs.h"

namespace warpglass {

struct CheckRunOptions {
  std::string kernels;         // see choose_launches
  int threads = 1;             // each checks whole launches
  check::CheckOptions launch;  // its progress callback is replaced
  ProgressCallback progress;   // on any thread, by one at a time; it may throw
  // Told of a launch that could not be checked, and whether its input is at fault. Without it, that is thrown.
  std::function<void(const std::string& message, bool is_bad_input)> on_failure;
};

// Throws InputError for traces and lean captures, which lack the values.
void check_launches(const std::vector<LaunchInput>& launches, const GpuConfig& gpu, const CheckRunOptions& options,
                    check::CheckReport& report);

}  // namespace warpglass
