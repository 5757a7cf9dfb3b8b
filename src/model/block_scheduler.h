#pragma once

#include "model/engine/pool.h"
#include "model/engine/unit.h"
#include "model/launch_plan.h"
#include "model/machine.h"

namespace warpglass {

// Hands out clusters in increasing order, each to the emptiest SMs of one GPC; a launch without clusters has clusters
// of one. A launch starts when the earlier ones are all placed and those of its own stream have ended.
class BlockScheduler : public Unit {
 public:
  struct Progress {
    uint64_t placed = 0;
    uint64_t finished = 0;
    Cycle start = 0;
    Cycle end = 0;
  };

  BlockScheduler(const Machine& machine, std::span<const LaunchPlan> launches);

  Cycle run(std::span<const Message> arrivals, Cycle end) override;

  std::span<const BlockAssignment> assignments_of(int sm) const {
    return std::span(assignments_).subspan(sm * slots_per_sm_, slots_per_sm_);
  }
  const Progress& progress(size_t launch) const { return progress_[launch]; }
  bool all_finished() const;

 private:
  struct SmState {
    uint32_t thread_room;
    uint32_t slot_room;
    uint64_t free_slots;
    Cycle next_start = 0;
    uint64_t last_turn = 0;
  };

  void begin_launch();
  Cycle next_action() const;
  bool stream_is_busy() const;
  void place(Cycle now);
  bool choose_sms(const LaunchPlan& launch);
  void advance_to(Cycle end);
  void finish_block(const Message& done);
  size_t index_of(BlockSeat seat) const { return seat.sm * slots_per_sm_ + seat.slot; }

  const Machine& machine_;
  std::span<const LaunchPlan> launches_;
  const size_t slots_per_sm_;
  std::vector<Progress> progress_;
  std::vector<SmState> sms_;
  std::vector<BlockAssignment> assignments_;
  std::vector<uint8_t> blocks_running_;  // at the seat of each cluster's first block
  size_t current_ = 0;
  std::vector<std::vector<UnitId>> groups_;  // the SMs that may share a cluster of the current launch
  size_t next_group_ = 0;
  std::vector<uint64_t> ranking_;
  std::array<UnitId, kMostBlocksPerCluster> chosen_ = {};
  uint64_t turns_ = 0;
  Port completions_;
  Queue<Message> finishing_;  // ended blocks, each with the time when it will have been dealt with
  Cycle retry_at_ = 0;        // kNever while there is no room
};

}  // namespace warpglass
