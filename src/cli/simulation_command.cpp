#include "cli/simulation_command.h"

#include <fmt/format.h>

#include "report/json_report.h"
#include "report/text_report.h"

namespace warpglass::cli {

void SimulationCommand::declare(Arguments& arguments) {
  gpu_.declare(arguments, "the captured one, or else h100");
  arguments.option("--kernels", "FILTER", options_.kernels,
                   "Only these launches: indices, ranges, names or tag:LAYER, between commas");
  arguments.flag("--cold", options_.cold, "Empty the caches before each launch, as Nsight Compute does");
  arguments.flag("--reuse", options_.reuse, "Simulate launches that repeat only once; faster, and less exact");
  arguments.option("--launch-mode", "stream|graph", launch_mode_,
                   "Time the work as if it all reached the GPU this way");
  arguments.number("--threads", threads_, 1, 1024,
                   "Host threads; the results do not depend on it (default: the cores, up to 16)");
  arguments.option("--json", "FILE", json_, "Also write every figure to this file");
  arguments.number("--sample-interval", sample_interval_, 100, 1000000000,
                   "Add the counters of every N nanoseconds to the JSON");
  outputs_.declare(arguments);
}

ExitStatus SimulationCommand::simulate(const Path& input) {
  if (launch_mode_) options_.launch_mode = launch_mode_named(*launch_mode_);
  const RunInput found = find_workload(input);
  const GpuConfig gpu = gpu_.load(default_gpu_for(found.workload));
  // Opened first, so that a bad path does not cost a whole simulation.
  std::optional<AtomicFile> json;
  if (!json_.empty()) json.emplace(json_);

  ExitStatus status = ExitStatus::done;
  options_.threads = static_cast<int>(threads_);
  options_.simulation.sample_interval_ns = static_cast<double>(sample_interval_);
  options_.shows_progress = true;
  options_.survives_bad_launches = true;
  options_.on_warning = [](const std::string& text) { fmt::print(stderr, "warpglass: warning: {}\n", text); };
  options_.on_result = [&](const KernelResult& kernel) {
    fmt::print("{}", kernel_summary(kernel, gpu));
    std::fflush(stdout);
    if (kernel.timing) return;
    status = std::max(status, kernel.is_bad_input ? ExitStatus::bad_input : ExitStatus::kernel_failed);
    fmt::print(stderr, "warpglass: launch {} failed: {}\n", kernel.index, kernel.error);
  };
  outputs_.prepare(found.launches, gpu, json_, options_);
  RunResult run = simulate_workload(found, gpu, options_);
  fmt::print("{}", run_summary(run));
  outputs_.write_timeline(run);
  if (json) {
    json->write(results_json(run));
    json->commit();
  }
  outputs_.write_report(run, input);
  return status;
}

}  // namespace warpglass::cli
