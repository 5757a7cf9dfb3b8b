#include "run/advice/launch_gaps.h"

#include <fmt/format.h>

#include "model/device.h"
#include "model/frontend/routes.h"
#include "report/placement.h"
#include "workload/streams.h"

namespace warpglass::advice {
namespace {

// Runs the workload's edges through the front end, with each node a stand-in that takes the time that it took.
double time_with_stand_ins(const Workload& workload, const RunResult& part) {
  const std::vector<LaunchPath> paths = paths_of(workload, part.gpu);
  TimedDevice device(part.gpu);
  auto kernel = part.kernels.begin();
  auto transfer = part.transfers.begin();
  for (size_t position = 0; position < workload.nodes.size(); ++position) {
    const Node& node = workload.nodes[position];
    DeviceNode stand_in = {.path = paths[position]};
    if (node.kind != NodeKind::launch) {
      stand_in.nanoseconds = transfer++->nanoseconds;
    } else if (const std::optional<KernelTiming>& timing = kernel++->timing) {
      stand_in.nanoseconds = timing->nanoseconds;
    }
    device.submit(stand_in, node.after);
  }
  while (!device.is_idle() && device.run_until(kNever)) device.take_news();
  return device.nanoseconds_at(device.now());
}

}  // namespace

void LaunchGaps::add(const Workload& workload, const RunResult& part) {
  if (part.kernels.size() + part.transfers.size() != workload.nodes.size()) return;
  double busy_until = 0;
  for (const Placement& node : by_start(placements_of(part))) {
    idle_ns += std::max(0.0, node.start_ns - busy_until);
    busy_until = std::max(busy_until, node.end_ns());
  }
  if (std::ranges::all_of(workload.nodes, &Node::replay)) return;
  Workload graph = workload;
  set_launch_mode(graph, LaunchMode::graph);
  graph_gain_ns += time_with_stand_ins(workload, part) - time_with_stand_ins(graph, part);
}

std::optional<Advice> LaunchGaps::advice(const RunResult& run) const {
  constexpr double kNotableGain = 0.02;
  const double total_ns = run_total(run).nanoseconds;
  const double graph_gain = std::min(graph_gain_ns, idle_ns);
  const bool needs_graph = graph_gain > kNotableGain * total_ns;
  if (idle_ns <= kNotableGain * total_ns) return std::nullopt;
  return Advice{.cause = "launch_gaps",
                .title = "launch gaps",
                .remedy = fmt::format(
                    "The GPU is idle between launches for {:.0f}% of the run. {}", 100 * idle_ns / total_ns,
                    needs_graph ? "Launch them as a CUDA graph, which the time is for; fusing short kernels gains more."
                                : "Fuse short kernels, or overlap them by programmatic dependent launch; the time is "
                                  "with no gaps at all."),
                .time_share = 1 - (needs_graph ? graph_gain : idle_ns) / total_ns};
}

}  // namespace warpglass::advice
