// The long jobs behind the Python API. Nothing here touches Python, so they run without the GIL.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/check_report.h"
#include "gpu/gpu_file.h"
#include "launch/snapshot.h"

namespace warpglass::bindings {

// Called now and then, on any thread. It stops the job by throwing.
using Checkpoint = std::function<void()>;

struct JobOptions {
  GpuConfig load(const std::string& default_gpu = kDefaultGpu) const {
    return load_gpu(gpu.value_or(default_gpu), settings, plugins);
  }

  std::optional<std::string> gpu;  // without it, the captured or the default one
  std::vector<std::string> settings;
  int threads = 1;
  std::vector<std::string> plugins;
};

// What a simulation is to add to its results.
struct StudyRequest {
  bool detail = false;
  bool advise = false;
  bool sustained = false;
};

struct CheckRequest {
  check::CheckReport empty_report() const {
    return check::CheckReport(std::vector<check::Suppression>(suppressions.begin(), suppressions.end()));
  }

  uint64_t most_blocks = 0;
  std::vector<std::string> suppressions;
};

struct Report {
  std::string json;  // the results file
  std::vector<std::string> warnings;
  std::string advice;   // as the command prints it
  std::string printed;  // by the kernel of emulate_and_time
  // For each launch in the file's "kernels", the size of each copy from the host that came before it.
  std::vector<std::vector<uint64_t>> copied_bytes;
};

Report simulate_path(const Path& input, const std::string& kernels, bool cold, std::optional<bool> reuse,
                     const std::optional<std::string>& launch_mode, const StudyRequest& study,
                     const JobOptions& options, const Checkpoint& checkpoint);

// Leaves the snapshot's regions as the launch left them.
Report emulate_and_time(Snapshot& snapshot, const StudyRequest& study, const JobOptions& options,
                        const Checkpoint& checkpoint);

check::CheckSummary check_path(const Path& input, const std::string& kernels, const CheckRequest& request,
                               const JobOptions& options, const Checkpoint& checkpoint);
check::CheckSummary check_snapshot(const Snapshot& snapshot, const CheckRequest& request, const JobOptions& options,
                                   const Checkpoint& checkpoint);

}  // namespace warpglass::bindings
