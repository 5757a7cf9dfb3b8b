// The blocks that run together; without clusters, one block. It is used again for cluster after cluster.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "emu/machine/block.h"
#include "emu/machine/launch.h"
#include "emu/memory/global_port.h"
#include "emu/memory/lane_layout.h"

namespace warpglass::emu {

class ClusterMonitor;

class Cluster {
 public:
  enum class Outcome : uint8_t {
    finished,
    slice_over,
    repeating,  // the slice ended in a state that an earlier one had
    waiting,    // for ordered accesses to be served
  };

  explicit Cluster(const Launch& launch);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // `place` counts the clusters that the GPU holds at once.
  void start(uint64_t cluster_index, uint32_t place, uint64_t time);
  Outcome run_slice();
  // Executes the ordered access at which a warp is parked.
  void serve(Warp& warp);
  // True if the warp is parked at a patient poll, and would only see again what it saw last time.
  bool would_poll_in_vain(const Warp& warp) const;
  uint64_t poll_signature(const Warp& warp) const;
  void retire(Warp& warp);

  // The block with this rank; throws if there is none.
  Block& block_at(uint32_t rank);
  // The same for a warp that is to touch its shared memory; throws too if it is gone.
  Block& block_for(const Warp& user, uint32_t rank);
  Mbarrier& mbarrier_for(const Warp& user, uint32_t cluster_address);
  Mbarrier& mbarrier_at(uint32_t cluster_address);
  // If a plain store set the barrier up, its first user's instruction records that.
  static void announce(Mbarrier& mbarrier, Warp& user) {
    if (!mbarrier.announced) record_initialisation(mbarrier, user, user.active);
  }
  static void record_initialisation(Mbarrier& mbarrier, Warp& warp, LaneMask lanes);

  uint64_t executed() const { return executed_; }
  // Grows whenever a warp does more than spin.
  uint64_t progress() const { return progress_; }
  uint64_t earliest_running_clock() const;
  uint64_t latest_clock() const;

  // "block 3, warp 1, at 0x0120 `...`"
  std::string describe_position(const Warp& warp) const;
  // A line for each live warp.
  std::string describe_waits() const;

  const Launch& launch;
  std::vector<Block> blocks;
  std::vector<Warp> warps;
  CountingBarrier barrier;
  GlobalPort global;
  std::vector<Warp*> newly_parked;
  std::array<LaneLayout, 16> recent_layouts;
  std::shared_ptr<ClusterMonitor> monitor;  // null unless the launch is checked

 private:
  void run_warp(Warp& warp);
  void interpret(Warp& warp);
  void run_special(Warp& warp, const Op& op, LaneMask lanes);
  bool nudge();
  bool state_repeats();
  std::string describe_wait(const Warp& warp) const;
  [[noreturn]] void fail(const Warp& warp, const std::exception& cause) const;

  Buffer registers_;
  alignas(64) std::array<Lanes, Decoration::kScratchPlanes> scratch_;
  uint32_t live_warps_ = 0;
  uint32_t parked_warps_ = 0;
  uint64_t executed_ = 0;
  uint64_t progress_ = 0;
  uint32_t quiet_passes_ = 0;
  uint32_t waiting_slices_ = 0;
  uint32_t next_to_nudge_ = 0;
  std::vector<size_t> recent_states_;
};

}  // namespace warpglass::emu
