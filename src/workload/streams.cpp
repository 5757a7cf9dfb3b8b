#include "workload/streams.h"

#include <algorithm>

namespace warpglass {
namespace {

uint64_t largest(const std::vector<Node>& nodes, uint64_t Node::*number) {
  uint64_t most = 0;
  for (const Node& node : nodes) most = std::max(most, node.*number);
  return most;
}

}  // namespace

void spread_branches(Workload& workload) {
  std::vector<Node>& nodes = workload.nodes;
  const uint64_t last_own = largest(nodes, &Node::stream);
  std::map<std::pair<uint64_t, size_t>, uint64_t> stream_by_branch;
  std::map<uint64_t, size_t> branches_by_replay;
  std::vector<bool> is_continued(nodes.size());
  for (Node& node : nodes) {
    if (node.replay == 0) continue;
    const auto open_end = std::find_if(node.after.begin(), node.after.end(), [&](const Edge& edge) {
      return nodes[edge.from].replay == node.replay && !is_continued[edge.from];
    });
    if (open_end != node.after.end()) {
      is_continued[open_end->from] = true;
      node.stream = nodes[open_end->from].stream;
    } else if (const size_t branch = branches_by_replay[node.replay]++; branch != 0) {
      node.stream =
          stream_by_branch.try_emplace({node.stream, branch}, last_own + stream_by_branch.size() + 1).first->second;
    }
  }
}

void set_launch_mode(Workload& workload, LaunchMode mode) {
  std::vector<Node>& nodes = workload.nodes;
  const uint64_t new_replay = largest(nodes, &Node::replay) + 1;
  for (Node& node : nodes) {
    node.replay = mode == LaunchMode::stream ? 0 : node.replay != 0 ? node.replay : new_replay;
    for (Edge& edge : node.after) {
      const Node& earlier = nodes[edge.from];
      if (edge.kind == EdgeKind::programmatic) continue;
      if (node.replay != 0 && earlier.replay == node.replay) edge.kind = EdgeKind::graph;
      if (node.replay == 0 && edge.kind == EdgeKind::graph)
        edge.kind = earlier.stream == node.stream ? EdgeKind::stream : EdgeKind::event;
    }
  }
}

void append(Workload& workload, Workload other, size_t first_launch) {
  std::vector<Node>& nodes = workload.nodes;
  const size_t first = nodes.size();
  const uint64_t last_replay = largest(nodes, &Node::replay);
  std::vector<bool> is_awaited(first);
  for (const Node& node : nodes) {
    for (const Edge& edge : node.after) is_awaited[edge.from] = true;
  }
  for (Node& node : other.nodes) {
    for (Edge& edge : node.after) edge.from += first;
    const bool is_root = node.after.empty();
    for (size_t end = 0; is_root && end < first; ++end) {
      if (!is_awaited[end]) node.after.push_back({end, EdgeKind::stream});
    }
    if (node.kind == NodeKind::launch) node.launch += first_launch;
    if (node.replay != 0) node.replay += last_replay;
    nodes.push_back(std::move(node));
  }
  if (!workload.gpu) workload.gpu = other.gpu;
  for (const auto& [what, count] : other.omissions) workload.omissions[what] += count;
}

}  // namespace warpglass
