#include "run/runner.h"

#include <atomic>

#include "base/thread_pool.h"
#include "report/nsight.h"
#include "run/device_feeder.h"

namespace warpglass {
namespace {

void run_alone(RunState& run, TimedDevice& device, size_t position, int threads, bool shows_progress) {
  if (!run.is_timed(position) || run.recall(position)) {
    const KernelResult& result = run.results[position];
    const double end_ns = result.timing ? result.start_ns.value_or(0) + result.timing->nanoseconds : 0;
    if (run.sampler) run.sampler->record(position, end_ns, !result.error.empty());
    return;
  }
  device.restart(run.options.simulation);
  if (!run.history.empty()) device.require_page_walks(run.history[position].new_regions);
  if (run.rules.plants_profiler_residue) leave_profiler_residue(device, run.gpu);
  DeviceFeeder(run, device, position, position + 1, threads, shows_progress).run();
}

void run_side_by_side(RunState& run) {
  const size_t count = run.workload.nodes.size();
  std::atomic<size_t> next = 0;
  ThreadPool(run.options.threads).for_each(run.options.threads, [&](size_t, int) {
    TimedDevice device(run.gpu);
    try {
      for (size_t position = next++; position < count; position = next++) run_alone(run, device, position, 1, false);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void run_on_one_device(RunState& run) {
  const RunOptions& options = run.options;
  const size_t count = run.workload.nodes.size();
  if (run.rules.lasting != nullptr)
    return DeviceFeeder(run, run.rules.lasting->device, 0, count, options.threads, options.shows_progress).run();
  // A lone launch's data is gone before the device takes its memory.
  if (count == 1 && run.workload.nodes[0].kind == NodeKind::launch && !run.sampler) run.make_first_trace();
  TimedDevice device(run.gpu, options.threads, options.simulation);
  if (!run.rules.isolates_nodes)
    return DeviceFeeder(run, device, 0, count, options.threads, options.shows_progress).run();
  for (size_t position = 0; position < count; ++position)
    run_alone(run, device, position, options.threads, options.shows_progress);
}

}  // namespace

RunResult run_nodes(const std::vector<LaunchInput>& launches, const Workload& workload, const GpuConfig& gpu,
                    const RunOptions& options, const RunRules& rules) {
  RunState run(launches, workload, gpu, options, rules);
  // Cold nodes are independent, and whole launches share out better than their parts.
  if (rules.isolates_nodes && rules.flushes_l2 && !options.reuse && options.threads > 1 &&
      workload.nodes.size() >= 2 * static_cast<size_t>(options.threads)) {
    run_side_by_side(run);
  } else {
    run_on_one_device(run);
  }
  return run.take_results();
}

}  // namespace warpglass
