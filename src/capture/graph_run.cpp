#include "capture/graph_run.h"

namespace warpglass {

GraphRun::GraphRun(WorkOrder& order, const StreamId& stream, EventId executable)
    : order_(order), stream_(stream), executable_(executable), replay_(++order.replays_) {
  order_.wait(stream_, executable_);
  before_graph_ = order_.ahead_of(stream_, false).for_ends();
}

Waits GraphRun::ahead_of(const std::vector<StepEdge>& edges) {
  is_leaf_.push_back(true);
  if (edges.empty()) return before_graph_;
  Waits waits;
  for (const StepEdge& edge : edges) {
    const Waits& earlier = after_step_.at(edge.from);
    waits.add(edge.programmatic ? earlier : earlier.for_ends());
    is_leaf_[edge.from] = false;
  }
  return waits;
}

std::vector<Edge> GraphRun::saved_edges(const std::vector<StepEdge>& edges, NodeKind kind) const {
  std::map<size_t, EdgeKind> kinds;
  for (const StepEdge& edge : edges) {
    const Waits& earlier = after_step_[edge.from];
    const Waits waits = edge.programmatic && kind == NodeKind::launch ? earlier : earlier.for_ends();
    for (const Edge& saved : waits.edges(stream_.context.gpu)) {
      EdgeKind& known = kinds.try_emplace(saved.from, saved.kind).first->second;
      if (known == EdgeKind::programmatic) known = saved.kind;
    }
  }
  std::vector<Edge> result;
  result.reserve(kinds.size());
  for (const auto& [from, edge_kind] : kinds) result.push_back({from, edge_kind});
  return result;
}

void GraphRun::issue(const std::vector<StepEdge>& edges, NodeKind kind, const SaveNode& save) {
  const Node node = {.kind = kind, .stream = stream_.id, .replay = replay_, .context = stream_.context.green};
  after_step_.push_back(order_.place(stream_.context.gpu, node, ahead_of(edges), [&](Node placed) {
    if (!edges.empty()) placed.after = saved_edges(edges, kind);
    return save && save(std::move(placed));
  }));
}

void GraphRun::record(const std::vector<StepEdge>& edges, EventId event) {
  pass(edges);
  order_.events_[event] = after_step_.back().for_ends();
}

void GraphRun::wait(const std::vector<StepEdge>& edges, EventId event) {
  pass(edges);
  after_step_.back().add(order_.work_of(event).as(EdgeKind::event));
}

void GraphRun::finish() {
  Waits leaves = before_graph_;
  for (size_t step = 0; step < after_step_.size(); ++step) {
    if (is_leaf_[step]) leaves.add(after_step_[step].for_ends().as(EdgeKind::stream));
  }
  order_.events_[executable_] = leaves;
  order_.streams_[stream_.id] = {stream_, std::move(leaves)};
}

}  // namespace warpglass
