// Vector clocks. An agent is a warp, or one kind of asynchronous work; its epoch grows at each of its releases.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace warpglass::check {

using Agent = uint16_t;
using Epoch = uint32_t;

// For each agent of one cluster, the last epoch that is known to be over. Epochs start at 1.
class VectorClock {
 public:
  Epoch operator[](Agent agent) const { return agent < epochs_.size() ? epochs_[agent] : 0; }
  bool is_empty() const { return epochs_.empty(); }
  void clear() { epochs_.clear(); }

  void raise(Agent agent, Epoch epoch);
  void join(const VectorClock& other);
  // Keeps only what both know.
  void meet(const VectorClock& other);
  bool covers(const VectorClock& other) const;

 private:
  std::vector<Epoch> epochs_;
};

// A vector clock for each of many clusters. It is a persistent trie, so copies are free, and a join costs only as much
// as the two differ: a chain of blocks that each know all before them stays linear.
class GridClock {
 public:
  GridClock() = default;
  GridClock(uint32_t cluster, VectorClock clock);

  const VectorClock& operator[](uint32_t cluster) const;
  void join(const GridClock& other) {
    if (other.root_ != root_ && other.root_ != nullptr) join_other(other);
  }

 private:
  static constexpr int kDigitBits = 3;
  static constexpr uint32_t kDigits = 1 << kDigitBits;

  // A VectorClock at height 0, and else a Branch.
  using Node = std::shared_ptr<const void>;
  using Branch = std::array<Node, kDigits>;

  static Node joined(const Node& a, const Node& b, int height);
  void join_other(GridClock other);
  void grow_to(int height);

  Node root_;
  int height_ = 0;
};

// All that happens before some point. The clocks after `seen` are parts of it: what also has a fence on the way.
struct Knowledge {
  void join(const Knowledge& other);
  void clear();

  VectorClock seen;
  VectorClock flushed;  // a fence wider than a block
  VectorClock shared_proxy_fenced, global_proxy_fenced;
  // Of other clusters: what has been released to a flag that was read, and the parts with a fence after that read.
  GridClock observed, acquired, remote_proxy_fenced;
};

// What a write to a flag passes on to whoever reads it.
struct Release {
  static std::shared_ptr<const Release> joined(const std::shared_ptr<const Release>& earlier,
                                               const std::shared_ptr<const Release>& later);

  GridClock seen, proxy_fenced;  // as of the writer's last GPU-wide fence
  uint32_t cluster = 0;
  Knowledge in_cluster;  // as of its last fence of any scope
};

}  // namespace warpglass::check
