#pragma once

#include <memory>
#include <vector>

#include "workload/workload.h"

namespace warpglass {

// The saved nodes that some work waits for. One that another implies is dropped, so the set stays short.
// A launch is taken to end no earlier than any that it depends on, even programmatically.
class Waits {
 public:
  // The nodes are dealt into chains, in which each ends after the one before. This vector clock has, for each chain,
  // one more than the position of its last node that is known to have ended.
  using Clock = std::vector<size_t>;

  void add(const Waits& others);
  bool empty() const { return waits_.empty(); }
  bool implies(const Waits& others) const;

  // For the ends of the same nodes, where a trigger would have done.
  Waits for_ends() const;
  Waits as(EdgeKind kind) const;

  // Sorted. Each GPU has a workload of its own, so only its nodes count.
  std::vector<Edge> edges(int gpu) const;

  // What follows a new node that had these waits. A launch's trigger will do, until for_ends() is taken.
  // `chain_ends` is the clock at which all nodes so far have ended, and gains this one.
  Waits followed_by(int gpu, size_t position, NodeKind kind, Clock& chain_ends) const;

 private:
  struct SavedNode {
    int gpu = 0;
    size_t position = 0;
    size_t chain = 0;
    Clock at_start, at_end;
  };

  struct Wait {
    std::shared_ptr<const SavedNode> node;
    EdgeKind kind = EdgeKind::stream;
    bool trigger_will_do = false;

    const Clock& clock() const { return trigger_will_do ? node->at_start : node->at_end; }
    bool implies(const Wait& other) const;
  };

  void add(Wait wait);

  std::vector<Wait> waits_;
};

}  // namespace warpglass
