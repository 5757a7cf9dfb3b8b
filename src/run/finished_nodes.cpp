#include "run/finished_nodes.h"

#include <algorithm>

#include "model/frontend/routes.h"

namespace warpglass {
namespace {

void lay_end_to_end(FinishedNodes& nodes, const Workload& workload, const GpuConfig& gpu) {
  const std::vector<LaunchPath> paths = paths_of(workload, gpu);
  double end = 0;
  std::optional<Executor> before;
  for (size_t position = 0; position < nodes.size(); ++position) {
    std::optional<KernelResult>& finished = nodes[position];
    if (!finished || !finished->timing) continue;
    const Node& node = workload.nodes[position];
    const Executor executor = node.kind == NodeKind::launch ? Executor::sms : executor_of(node.transfers, gpu);
    const double gap = before ? edge_nanoseconds(EdgeKind::stream, *before, executor, {paths[position].route}, gpu) : 0;
    finished->start_ns = end + gap;
    end += gap + finished->timing->nanoseconds;
    before = executor;
  }
}

bool stays_on_host(const Transfer& transfer) {
  return transfer.source && transfer.source->memory != MemoryKind::device &&
         transfer.destination.memory != MemoryKind::device;
}

}  // namespace

RunResult gather_results(RunResult run, const Workload& workload, bool isolates_nodes, FinishedNodes nodes) {
  if (isolates_nodes) lay_end_to_end(nodes, workload, run.gpu);
  run.omissions = workload.omissions;
  for (size_t position = 0; position < nodes.size(); ++position) {
    const Node& node = workload.nodes[position];
    std::optional<KernelResult>& finished = nodes[position];
    if (!finished) {
      ++run.unfinished;
    } else if (KernelResult& result = *finished; node.kind == NodeKind::launch) {
      if (result.calls_driver) ++run.omissions["launches whose time in printf, malloc and free is left out"];
      run.kernels.push_back(std::move(result));
    } else if (result.timing) {
      if (std::ranges::any_of(node.transfers, stays_on_host))
        ++run.omissions["copies within the host, which its CPU does"];
      run.transfers.push_back({node, result.start_ns.value_or(0), result.timing->nanoseconds, result.timing->counters});
    }
  }
  return run;
}

}  // namespace warpglass
