#pragma once

#include "model/sm/issue/warp_set.h"

namespace warpglass {

// The barriers that count warps: a block's sixteen, its warpgroups' and its cluster's. Warps that have exited are not
// waited for.
class Barriers {
 public:
  Barriers(SmContext& context, WarpSet& warps);

  void start_block(uint8_t block) {
    blocks_.resize(std::max<size_t>(blocks_.size(), block + 1));
    blocks_[block] = {};
  }

  void arrive(WarpId id, Action action, BarrierArrival arrival);
  // A warpgroup runs its WGMMAs in step, so none of its warps passes a block barrier twice before another has passed it
  // once. Where two warpgroups share a barrier of four warps, one that would do so waits uncounted until they catch up.
  bool would_lap_its_warpgroup(WarpId id) const;
  void wait_uncounted(WarpId id, BarrierArrival arrival);
  void count_all_but(WarpMask ahead);
  // Returns when the fence has taken its turn.
  Cycle fence();
  void warp_exited(WarpId id);
  void receive(const Message& cluster_arrival);

  std::string describe_wait(WarpId id) const;

  void keep(StateArchive& archive);

 private:
  // Masks here are of warps by their number in the block.
  struct NamedBarrier {
    uint32_t arrivals = 0;
    uint32_t needed = 0;  // 0: every live warp
    uint32_t waiting = 0;
    Cycle last_arrival = 0;
  };

  // Warps arrive and wait apart: a wait ends once all have arrived as often as the waiter.
  struct SplitBarrier {
    std::array<uint32_t, 32> arrivals = {};
    uint32_t waiting = 0;
    Cycle last_arrival = 0;

    uint32_t fewest_arrivals(uint32_t warps) const;
  };

  struct BlockBarriers {
    std::array<NamedBarrier, 16> named;
    std::array<uint32_t, 32> named_passes = {};
    SplitBarrier warpgroups;
    SplitBarrier cluster;
    std::array<uint32_t, kMostBlocksPerCluster> rounds_by_rank = {};
  };

  void reach_named(WarpId id, BarrierArrival arrival);
  void arrive_at_block(WarpId id, BarrierArrival arrival, bool waits);
  void count_arrival(WarpId id, bool waits);
  void arrive_at_warpgroup(WarpId id);
  void wait_for_warpgroup(WarpId id);
  void arrive_at_cluster(WarpId id);
  void wait_for_cluster(WarpId id);
  Cycle arrival_time();
  void check_named(uint8_t block, NamedBarrier& barrier);
  void check_warpgroups(uint8_t block);
  void announce_to_cluster(uint8_t block);
  void check_cluster(uint8_t block);
  uint32_t cluster_rounds(uint8_t block) const;
  void release(uint8_t block, uint32_t numbers, Cycle time);

  SmContext& context_;
  WarpSet& warps_;
  const Cycle latency_;
  const Cycle cluster_latency_;
  Port port_;
  WarpMask uncounted_ = 0;
  std::array<uint8_t, kWarpSlots> reached_ = {};  // the named barrier of each warp's last arrival
  std::vector<BlockBarriers> blocks_;             // up to the highest slot that has been used
};

}  // namespace warpglass
