#include "model/frontend/launch_path.h"

#include <algorithm>
#include <set>

#include "workload/transfers.h"

namespace warpglass {
namespace {

bool is_copy_engine(Executor executor) {
  return executor == Executor::copy_to_device || executor == Executor::copy_to_host;
}

bool comes_from_host(const Transfer& transfer) {
  return transfer.source && transfer.source->memory != MemoryKind::device;
}

bool goes_to_host(const Transfer& transfer) { return transfer.destination.memory != MemoryKind::device; }

double gap_of(Route route, const GpuConfig& gpu) {
  const double branched = gpu.graph.gap + gpu.graph.branch_gap;
  switch (route) {
    case Route::stream:
      return gpu.launch.gap;
    case Route::graph_start:
      return gpu.graph.start_gap;
    case Route::straight_graph:
      return gpu.graph.gap;
    case Route::branched_graph:
      return branched;
    case Route::wide_fork:
      return 2 * branched + gpu.graph.interval;
  }
  return 0;
}

}  // namespace

std::vector<Route> routes_of(const Workload& workload, const GpuConfig& gpu) {
  const std::vector<Node>& nodes = workload.nodes;
  const auto inner_edges = [&](const Node& node) {
    std::vector<Edge> edges = node.after;
    std::erase_if(edges, [&](const Edge& edge) { return node.replay == 0 || nodes[edge.from].replay != node.replay; });
    return edges;
  };
  std::vector<int> successors(nodes.size());
  std::set<uint64_t> begun, branched;
  for (const Node& node : nodes) {
    const std::vector<Edge> edges = inner_edges(node);
    const bool is_first = begun.insert(node.replay).second;
    if (edges.size() != (is_first ? 0 : 1)) branched.insert(node.replay);
    for (const Edge& edge : edges) {
      if (++successors[edge.from] > 1) branched.insert(node.replay);
    }
  }
  std::vector<Route> routes;
  for (const Node& node : nodes) {
    const std::vector<Edge> edges = inner_edges(node);
    const auto is_wide = [&](const Edge& edge) { return successors[edge.from] > gpu.graph.fan_out; };
    routes.push_back(node.replay == 0                                   ? Route::stream
                     : edges.empty()                                    ? Route::graph_start
                     : std::any_of(edges.begin(), edges.end(), is_wide) ? Route::wide_fork
                     : branched.contains(node.replay)                   ? Route::branched_graph
                                                                        : Route::straight_graph);
  }
  return routes;
}

Executor executor_of(const std::vector<Transfer>& transfers, const GpuConfig& gpu) {
  if (std::any_of(transfers.begin(), transfers.end(), goes_to_host)) return Executor::copy_to_host;
  const bool from_host = std::any_of(transfers.begin(), transfers.end(), comes_from_host);
  const bool is_memset = !transfers.empty() && !transfers[0].source;
  const uint64_t most_inline = from_host ? *gpu.copy.inline_copy : is_memset ? *gpu.copy.inline_memset : 0;
  if (bytes_of(transfers) <= most_inline) return Executor::front_end;
  return from_host ? Executor::copy_to_device : Executor::sms;
}

double inline_nanoseconds(const std::vector<Transfer>& transfers, const GpuConfig& gpu) {
  return gpu.copy.inline_time +
         (std::any_of(transfers.begin(), transfers.end(), comes_from_host) ? *gpu.pcie.latency : 0);
}

double edge_nanoseconds(EdgeKind kind, Executor from, Executor to, Route route, const GpuConfig& gpu) {
  if (kind == EdgeKind::programmatic)
    return route == Route::stream ? gpu.launch.dependent_gap : gpu.graph.dependent_gap;
  if (is_copy_engine(from) || is_copy_engine(to)) return from == to ? 0 : *gpu.copy.handover;
  if (to == Executor::front_end) return 0;
  return gap_of(route, gpu) + (from == Executor::front_end ? *gpu.copy.inline_handover : 0);
}

double release_nanoseconds(Route route, const GpuConfig& gpu) {
  return route == Route::stream ? gpu.launch.dependent_release : gpu.graph.dependent_release;
}

double occupancy_nanoseconds(Route route, bool is_dependent, const GpuConfig& gpu) {
  if (route != Route::stream) return gpu.graph.interval;
  return std::min<double>(gpu.launch.fetch_interval, is_dependent ? gpu.launch.dependent_gap : gpu.launch.gap);
}

}  // namespace warpglass
