#pragma once

#include <memory>
#include <optional>

#include "model/engine/pool.h"
#include "model/engine/unit.h"
#include "model/launch_plan.h"
#include "model/machine.h"

namespace warpglass {

class Frontend;
class PlacementPolicy;

// Hands out clusters in increasing order, each to the emptiest SMs of one GPC; a launch without clusters has clusters
// of one. Launches take turns in the order that the front end passes them on: each starts when the one before is all
// placed, and shares an SM with others as far as warps, registers, shared memory and block slots allow. Each
// green context has a queue of its own.
//
// The front end runs inside this unit, since a launch may follow another sooner than a message could travel.
class BlockScheduler : public Unit {
 public:
  struct Progress {
    uint64_t placed = 0;  // clusters
    uint64_t finished = 0;
    Cycle start = 0;
    Cycle end = 0;
  };

  // Any launches given here follow each other at once on the streams of their headers.
  explicit BlockScheduler(const Machine& machine, std::span<const LaunchPlan> launches = {});
  ~BlockScheduler() override;

  Cycle run(std::span<const Message> arrivals, Cycle end) override;

  Frontend& frontend() const { return *frontend_; }
  // For the front end: the launch joins the queue, and later hears that its prerequisites have ended.
  void enqueue(NodeId node, const LaunchPlan& plan, bool awaits_prerequisites, Cycle now);
  void announce_launch(bool empties_constants, Cycle now);
  void release(NodeId node, Cycle now);

  std::span<const BlockAssignment> assignments_of(int sm) const {
    return std::span(assignments_).subspan(sm * slots_per_sm_, slots_per_sm_);
  }
  const Progress& progress(size_t launch) const;
  bool all_finished() const;
  bool holds_no_launch() const { return launches_.empty(); }

  void keep(StateArchive& archive) override;

 private:
  struct SmState {
    uint32_t warps = 0;
    uint32_t registers = 0;
    uint32_t shared_bytes = 0;
    uint32_t carveout_bytes = 0;
    uint32_t blocks = 0;
    uint64_t free_slots = UINT64_MAX;
    Cycle next_start = 0;
    uint64_t last_turn = 0;
  };

  struct Launch {
    const LaunchPlan* plan = nullptr;
    bool awaits_prerequisites = false;
    uint64_t triggered_blocks = 0;
    int64_t blocks_awaiting_writes = 0;  // below 0 while the news of the writes is ahead of that of the blocks
    Cycle last_write = 0;
    std::vector<uint8_t> blocks_by_sm;  // that hold warps and registers
  };

  struct LaunchQueue {
    Queue<NodeId> nodes;                      // the first is being placed
    std::vector<std::vector<UnitId>> groups;  // the SMs that may share a cluster of the first
    size_t next_group = 0;
    std::vector<UnitId> first_wave;  // by block, if the first found the SMs empty
  };

  void begin_launch(LaunchQueue& queue);
  void receive(Message message);
  Cycle next_action() const;
  void place(Cycle now);
  bool has_room(const Launch& launch, UnitId id) const;
  void rank_sms(const Launch& launch, std::span<const UnitId> group);
  void plan_first_wave(LaunchQueue& queue, const LaunchPlan& plan) const;
  // These fill `chosen_`, and return the cluster to place there.
  std::optional<uint64_t> choose_sms(LaunchQueue& queue);
  std::optional<uint64_t> choose_by_policy(const LaunchQueue& queue, Cycle now);
  void place_cluster(LaunchQueue& queue, uint64_t cluster, Cycle now);
  void advance_to(Cycle end);
  void finish_block(const Message& done);
  void count_trigger(NodeId node, Cycle now);
  void end_if_done(NodeId node, Cycle now);
  size_t index_of(BlockSeat seat) const { return seat.sm * slots_per_sm_ + seat.slot; }

  const Machine& machine_;
  const size_t slots_per_sm_;
  std::unique_ptr<PlacementPolicy> placement_;  // null without one
  std::unique_ptr<Frontend> frontend_;
  std::map<NodeId, Launch> launches_;       // from the queue to their end
  std::map<uint64_t, LaunchQueue> queues_;  // by green context; none is empty
  std::vector<Progress> progress_;          // by node
  std::vector<SmState> sms_;
  std::vector<BlockAssignment> assignments_;
  std::vector<uint8_t> blocks_running_;  // at the seat of each cluster's first block
  std::vector<uint64_t> ranking_;
  std::array<UnitId, kMostBlocksPerCluster> chosen_ = {};
  uint64_t turns_ = 0;
  int last_gpc_ = 0;  // where the last grid of more blocks than SMs ended; the next starts after it
  Port completions_;
  Port cluster_starts_;
  Queue<Message> finishing_;  // ended blocks, each with the time when it will have been dealt with
  Cycle retry_at_ = 0;        // kNever while there is no room
};

}  // namespace warpglass
