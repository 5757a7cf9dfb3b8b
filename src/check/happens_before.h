// The order that barriers, fences, flags and waits put on the work of one cluster.
#pragma once

#include <deque>

#include "check/clocks.h"
#include "check/sites.h"
#include "emu/machine/cluster.h"

namespace warpglass::check {

// Work of one agent in one of its epochs.
struct Stamp {
  Agent agent = 0;
  Epoch epoch = 0;
};

struct WarpOrder {
  Stamp now() const { return {agent, knows.seen[agent]}; }

  Agent agent = 0;  // its place in the cluster
  Knowledge knows;
  std::shared_ptr<const Release> release;
  // For each lane, the epoch that began when it last passed a barrier of the warp, and when it last reconverged.
  std::array<Epoch, kWarpLanes> synced = {}, converged = {};
  Epoch all_synced = 0;  // the least of `synced`

  // The rest is HappensBefore's own.
  std::shared_ptr<const Knowledge> awaited;
  Stamp copies, bulk_reads, bulk_writes;          // the open groups; the epoch is 0 until the first use
  std::vector<std::pair<uint8_t, Stamp>> groups;  // with their scoreboards
  Epoch bulk_groups_waited = 0;
};

class HappensBefore {
 public:
  explicit HappensBefore(emu::Cluster& cluster)
      : cluster_(cluster), warps_(cluster.warps.size()), blocks_(cluster.blocks.size()) {}

  void start(uint32_t cluster_index);
  uint32_t cluster_index() const { return cluster_index_; }
  // With what it has learnt at a barrier.
  WarpOrder& of(const emu::Warp& warp);
  Agent new_agent() { return agents_++; }
  bool is_warp(Agent agent) const { return agent < warps_.size(); }

  // Fences, commits, waits for groups and barriers of the warp.
  void execute(emu::Warp& warp, LaneMask lanes, const Site& site);
  void reach_block_barrier(emu::Warp& warp, const BarrierArrival& arrival, bool waits);
  void reach_split_barrier(emu::Warp& warp, emu::CountingBarrier::Kind kind, bool waits);
  void reconverge(emu::Warp& warp);
  void retire(emu::Warp& warp);
  // What happens before the block's end, as far as its warps have exited.
  const Knowledge& at_exit_of(uint32_t rank) const { return blocks_[rank].exited; }

  // The warp passes on all that it knows, and starts a new epoch.
  void release_into(WarpOrder& warp, Knowledge& receiver);
  void acquire(WarpOrder& warp, const Knowledge& known);
  void acquire(WarpOrder& warp, const Release& flag);

  // The open groups, for work that is about to join them.
  Stamp next_copy(WarpOrder& warp) { return opened(warp.copies); }
  Stamp next_bulk_read(WarpOrder& warp) { return opened(warp.bulk_reads); }
  Stamp next_bulk_write(WarpOrder& warp);
  Stamp next_wgmma(std::span<emu::Warp> warpgroup, bool ends_group);
  // All the warp's cp.async so far, for an mbarrier to wait for.
  Stamp end_copies(WarpOrder& warp);

 private:
  // One use of a barrier.
  struct Meeting {
    uint32_t number = 0;
    std::shared_ptr<Knowledge> known;
    bool is_of_all_warps = true;
  };

  // A warp may arrive at the next use before others have left the last.
  using SplitBarrier = std::array<Meeting, 2>;

  // A WGMMA cannot end before all four warps have issued it, so the wait of one learns of them all.
  struct WarpgroupOrder {
    Stamp open;
    std::deque<Knowledge> last_closed;
    SplitBarrier barrier;
  };

  struct BlockOrder {
    std::array<Meeting, emu::Block::kBarriers> barriers;
    std::vector<WarpgroupOrder> warpgroups;
    Knowledge exited;
  };

  WarpgroupOrder& warpgroup_of(const emu::Warp& warp);
  Stamp opened(Stamp& group);
  void tick(WarpOrder& warp) { warp.knows.seen.raise(warp.agent, warp.now().epoch + 1); }
  void synchronise(WarpOrder& warp, LaneMask lanes);
  void fence(WarpOrder& warp, bool is_gpu_wide);
  void fence_proxy(WarpOrder& warp, const Site& site);
  void acquire_fence(WarpOrder& warp);
  void commit(WarpOrder& warp, Stamp& group, uint8_t scoreboard);
  void wait_for_groups(WarpOrder& warp, uint8_t scoreboard, uint32_t left);
  void wait_for_wgmma(emu::Warp& warp, uint32_t left);

  emu::Cluster& cluster_;
  uint32_t cluster_index_ = 0;
  Agent agents_ = 0;
  std::vector<WarpOrder> warps_;
  std::vector<BlockOrder> blocks_;
  SplitBarrier cluster_barrier_;
};

}  // namespace warpglass::check
