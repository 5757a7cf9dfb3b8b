#include "run/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "gpu/gpu_file.h"
#include "run/advice/adviser.h"
#include "run/launch_filter.h"
#include "run/runner.h"
#include "run/sustained.h"
#include "workload/filter.h"
#include "workload/streams.h"

namespace warpglass {
namespace {

// The driver's names are like "NVIDIA H100 80GB HBM3" and "NVIDIA A100-SXM4-40GB".
bool is_named(const CapturedGpu& captured, const GpuConfig& gpu) {
  std::string name = captured.name;
  std::replace(name.begin(), name.end(), '-', ' ');
  const std::vector<std::string_view> words = split(name, ' ');
  return *gpu.chip.name == captured.name || std::find(words.begin(), words.end(), *gpu.chip.name) != words.end();
}

void warn_of_mismatch(const CapturedGpu& captured, const GpuConfig& gpu, const RunOptions& options) {
  if (!options.on_warning || (is_named(captured, gpu) && std::cmp_equal(captured.sms, *gpu.chip.sms))) return;
  options.on_warning(fmt::format("captured on the {} with {} SMs, and timed on the {} with {}",
                                 printable(captured.name), captured.sms, printable(*gpu.chip.name), *gpu.chip.sms));
}

// Copies and memsets have no name or index, so only a tag chooses them.
void apply_filter(Workload& workload, const std::vector<LaunchInput>& launches, const std::string& text) {
  const LaunchFilter filter(text);
  if (filter.takes_all()) return;
  const std::vector<size_t> chosen = choose_launches(launches, text);
  keep_nodes(workload, [&](const Node& node) {
    const bool is_launch = node.kind == NodeKind::launch;
    if (is_launch ? std::binary_search(chosen.begin(), chosen.end(), node.launch) : filter.takes_tag(node.tag))
      return true;
    ++workload.omissions[is_launch ? "launches that --kernels does not choose"
                                   : "copies and memsets that --kernels does not choose"];
    return false;
  });
}

}  // namespace

RunResult simulate_workload(const RunInput& input, const GpuConfig& gpu, const RunOptions& options) {
  if (options.sustained) return simulate_sustained(input, gpu, options);
  Adviser adviser;
  RunResult run = simulate_part(input, gpu, options, nullptr, &adviser);
  adviser.advise(run, options);
  return run;
}

RunResult simulate_part(const RunInput& input, const GpuConfig& gpu, const RunOptions& options, LastingDevice* lasting,
                        Adviser* adviser) {
  Workload workload = input.workload;
  if (workload.gpu) warn_of_mismatch(*workload.gpu, gpu, options);
  spread_branches(workload);
  apply_filter(workload, input.launches, options.kernels);
  if (options.launch_mode) set_launch_mode(workload, *options.launch_mode);

  // Nsight Compute runs each launch alone; launches that share a warm L2 are a program's, and find none of its lines.
  const bool as_profiled = options.cold || (workload.nodes.size() == 1 && lasting == nullptr);
  // A lone launch is its own baseline, which saves timing it once more.
  RunOptions observed = options;
  const bool observes_for_advice =
      options.advises && as_profiled && workload.nodes.size() == 1 && !options.simulation.observe;
  if (observes_for_advice) observed.simulation.observe.emplace();
  RunResult run = run_nodes(input.launches, workload, gpu, observed,
                            {.isolates_nodes = as_profiled || options.simulation.watch,
                             .plants_profiler_residue = as_profiled,
                             .preloads_host_copies = !options.cold,
                             .flushes_l2 = options.cold,
                             .lasting = as_profiled ? nullptr : lasting,
                             .adviser = options.advises ? adviser : nullptr});
  for (KernelResult& kernel : run.kernels) {
    if (observes_for_advice && kernel.timing) kernel.timing->observation.reset();
  }
  if (options.advises && !as_profiled) adviser->add_part(workload, run);
  run.notes = input.notes;
  return run;
}

RunResult simulate_run(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const RunOptions& options) {
  choose_launches(inputs, "");  // throws if there are none
  return simulate_workload({inputs, launches_on_one_stream(inputs.size())}, gpu, options);
}

std::string default_gpu_for(const Workload& workload) {
  for (const std::string& preset : preset_names()) {
    if (workload.gpu && is_named(*workload.gpu, load_gpu(preset))) return preset;
  }
  return kDefaultGpu;
}

}  // namespace warpglass
