#include "workload/segments.h"

#include <algorithm>
#include <set>

namespace warpglass {

std::vector<size_t> segment_starts(const Workload& workload) {
  const std::vector<Node>& nodes = workload.nodes;
  std::vector<std::vector<size_t>> waits_only_before(nodes.size() + 1);
  for (size_t position = 0; position < nodes.size(); ++position) {
    size_t free_from = 0;
    for (const Edge& edge : nodes[position].after) free_from = std::max(free_from, edge.from + 1);
    waits_only_before[free_from].push_back(position);
  }
  // Around a position: the earlier nodes that no earlier one waits for, and the later ones that wait for no later one.
  std::set<size_t> sinks, sources;
  const auto waits_for_all_sinks = [&](size_t source) {
    const std::vector<Edge>& after = nodes[source].after;
    return after.size() >= sinks.size() && std::ranges::all_of(sinks, [&](size_t sink) {
             return std::ranges::find(after, sink, &Edge::from) != after.end();
           });
  };
  std::vector<size_t> starts;
  for (size_t position = 0; position < nodes.size(); ++position) {
    sources.insert(waits_only_before[position].begin(), waits_only_before[position].end());
    if (std::ranges::all_of(sources, waits_for_all_sinks)) starts.push_back(position);
    sources.erase(position);
    for (const Edge& edge : nodes[position].after) sinks.erase(edge.from);
    sinks.insert(position);
  }
  starts.push_back(nodes.size());
  return starts;
}

}  // namespace warpglass
