#include "model/frontend/routes.h"

#include <algorithm>
#include <bit>
#include <set>
#include <valarray>

namespace warpglass {
namespace {

bool follows_host(const Node& node) {
  return std::any_of(node.after.begin(), node.after.end(),
                     [](const Edge& edge) { return edge.kind == EdgeKind::host; });
}

// For each node, the streams with a launch that it does not wait for, its own included, of those issued since the host
// last waited and until it next does. Copy engines have queues of their own.
std::vector<int> streams_with_work_queued(const std::vector<Node>& nodes, const GpuConfig& gpu) {
  std::vector<int> counts(nodes.size());
  for (size_t first = 0, end = 0; first < nodes.size(); first = end) {
    end = std::find_if(nodes.begin() + first + 1, nodes.end(), follows_host) - nodes.begin();
    std::map<uint64_t, size_t> last_by_stream;
    for (size_t position = first; position < end; ++position) {
      const Node& node = nodes[position];
      if (node.replay == 0 && (node.kind == NodeKind::launch || !is_copy_engine(executor_of(node.transfers, gpu))))
        last_by_stream[node.stream] = position;
    }
    std::map<size_t, size_t> bit_of_last;
    for (const auto& [stream, last] : last_by_stream) bit_of_last.emplace(last, bit_of_last.size());
    // By node, a bit for each stream whose last launch it waits for.
    std::vector<std::valarray<uint64_t>> ended(end - first, std::valarray<uint64_t>(bit_of_last.size() / 64 + 1));
    for (size_t position = first; position < end; ++position) {
      std::valarray<uint64_t>& own = ended[position - first];
      for (const Edge& edge : nodes[position].after) {
        if (edge.from < first) continue;
        own |= ended[edge.from - first];
        if (const auto bit = bit_of_last.find(edge.from); bit != bit_of_last.end())
          own[bit->second / 64] |= uint64_t{1} << bit->second % 64;
      }
      counts[position] = static_cast<int>(last_by_stream.size());
      for (const uint64_t word : own) counts[position] -= std::popcount(word);
    }
  }
  return counts;
}

}  // namespace

std::vector<LaunchPath> paths_of(const Workload& workload, const GpuConfig& gpu) {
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
  const auto route_of = [&](const Node& node) {
    const std::vector<Edge> edges = inner_edges(node);
    const auto is_wide = [&](const Edge& edge) { return successors[edge.from] > gpu.graph.fan_out; };
    if (node.replay == 0) return Route::stream;
    if (edges.empty()) return Route::graph_start;
    if (std::any_of(edges.begin(), edges.end(), is_wide)) return Route::wide_fork;
    return branched.contains(node.replay) ? Route::branched_graph : Route::straight_graph;
  };
  std::vector<LaunchPath> paths;
  for (const int queued : streams_with_work_queued(nodes, gpu))
    paths.push_back({.route = route_of(nodes[paths.size()]), .queued_streams = std::max(queued, 1)});
  return paths;
}

}  // namespace warpglass
