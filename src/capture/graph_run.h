#pragma once

#include "capture/work_order.h"

namespace warpglass {

// Why a step of a graph waits for an earlier one.
struct StepEdge {
  size_t from = 0;
  bool programmatic = false;
};

// The order of one launch of a graph. Its steps are given one by one, each after all that it depends on.
class GraphRun {
 public:
  // Launches of one executable graph never overlap, whatever their streams. forget() it as an event when it is gone.
  GraphRun(WorkOrder& order, const StreamId& stream, EventId executable);

  size_t steps() const { return after_step_.size(); }

  void issue(const std::vector<StepEdge>& edges, NodeKind kind, const SaveNode& save);
  // An empty, disabled or host node.
  void pass(const std::vector<StepEdge>& edges) { after_step_.push_back(ahead_of(edges)); }
  void record(const std::vector<StepEdge>& edges, EventId event);
  void wait(const std::vector<StepEdge>& edges, EventId event);

  // What comes next on the stream waits for the graph's leaves.
  void finish();

 private:
  Waits ahead_of(const std::vector<StepEdge>& edges);
  // One for each of the graph's edges, even if others imply it: the GPU spends time on those too.
  std::vector<Edge> saved_edges(const std::vector<StepEdge>& edges, NodeKind kind) const;

  WorkOrder& order_;
  StreamId stream_;
  EventId executable_;
  uint64_t replay_;
  Waits before_graph_;
  std::vector<Waits> after_step_;
  std::vector<bool> is_leaf_;
};

}  // namespace warpglass
