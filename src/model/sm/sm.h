#pragma once

#include "model/sm/asynchronous/tma_engine.h"
#include "model/sm/asynchronous/wgmma_unit.h"
#include "model/sm/fetch/constant_loader.h"
#include "model/sm/load_store/load_store_unit.h"
#include "model/sm/synchronisation/barriers.h"

namespace warpglass {

struct SubCore;

// A streaming multiprocessor: four sub-cores that each issue one instruction a cycle, and the units that they share.
// sm.cpp has its events and blocks, issue/issue.cpp the sub-cores, tenants.cpp what it keeps for each launch, and
// host_prefetch.cpp what brings it into the host's cache.
class Sm : public Unit {
 public:
  using InstructionCounts = warpglass::InstructionCounts;

  // Launches come with their blocks' assignments, so `launches` may be empty.
  Sm(const Machine& machine, UnitId id, std::span<const LaunchPlan> launches, const FetchLines& lines,
     std::span<const BlockAssignment> assignments);
  ~Sm() override;

  Cycle run(std::span<const Message> arrivals, Cycle end) override;
  void begin_prefetch(std::span<const Message> arrivals, Cycle end) override;
  void finish_prefetch(std::span<const Message> arrivals, Cycle end) override;
  void add_counters(Cycle now, Counters& total) const override;
  void add_counters_of(NodeId node, Cycle now, Counters& total) const override;
  void close_account(NodeId node, NodeId oldest_open) override;

  // For the launches that bring none of their own.
  void set_observer(Observer& observer) { observer_ = &observer; }
  // After `lines` has grown.
  void renumber(const FetchLines& lines);

  const InstructionCounts& instructions_of(size_t launch) const;
  // When the launch last used this SM's tensor cores, or 0.
  Cycle last_tensor_use_of(size_t launch) const;
  // The launch whose work threw, or kNoNode.
  NodeId failed_node() const { return failed_node_; }

  // Appends one line for each resident warp.
  void describe_waits(std::vector<std::string>& lines) const;

  void trim() override;
  void keep(StateArchive& archive) override;

 private:
  void receive(const Message& message);
  void fire(const Timer& timer);
  void fetched(uint8_t cache, uint32_t line);
  void start_block(uint8_t slot);
  WarpId seat_warp(int preferred_sub_core);
  void collect_ended_warps();
  void vacate(WarpId id);
  void grant_registers(Block& block);

  void account_changed() override;
  void begin_tenancy(const BlockAssignment& assignment);
  void change_residency(int warps);
  void write_landed();
  void meet_other_launches(WarpId id, Action action);
  void lose_cached_data(bool constants_too);
  void release_block(const Message& release);

  // Without `kAsksPolicies`, the scheduler is greedy_oldest and no policy object is here.
  template <bool kAsksPolicies>
  Cycle run_cycles(std::span<const Message> arrivals, Cycle end);
  void prefetch_last(std::span<const Message> arrivals, Cycle end);
  template <bool kAsksPolicies>
  void issue_from(SubCore& sub_core, Pipes& pipes);
  WarpMask choice_of_policy(const SubCore& sub_core, const Pipes& pipes);
  WarpId choice_of_scheduler(const SubCore& sub_core, WarpMask candidates) const;
  WarpId first_at_pipe(Cycle open_at, WarpId picked, WarpMask rivals) const;
  void park(WarpMask warps, Cycle until);
  template <bool kIsPlain>
  void issue(SubCore& sub_core, Pipes& pipes, Warp& warp);
  template <bool kMayBeObserved>
  void yield_to_wgmma(SubCore& sub_core, Cycle& open_at, Warp& warp, const TimedInstruction& instruction);
  void move_on(Warp& warp, const TimedInstruction& issued);
  void perform(WarpId id, const TimedInstruction& instruction, LaneMask executing, Payload payload);
  void synchronise(WarpId id, const TimedInstruction& instruction, Payload payload);

  SmContext context_;
  Cycle next_ = kNever;
  std::optional<WarpMask> prefetched_warps_;  // between finish_prefetch() and run()
  uint64_t guarded_off_lanes_ = 0;
  const WarpScheduler scheduler_;
  const bool picks_oldest_;
  const Cycle branch_latency_;
  const Cycle operand_lead_;
  const uint32_t special_queue_;
  const Ticks wgmma_turns_per_cycle_;
  std::array<WarpMask, kPipes> warps_by_pipe_ = {};  // of their next instruction
  std::vector<SubCore> sub_cores_;
  SubCorePipes pipes_;
  WarpSet warps_;
  Mbarriers mbarriers_;
  Barriers barriers_;
  LoadStoreUnit load_store_;
  ConstantLoader constants_;
  WgmmaUnit wgmma_;
  TmaEngine tma_;

  std::span<const BlockAssignment> assignments_;
  std::map<NodeId, Tenant> tenants_;
  Observer* observer_ = nullptr;
  NodeId failed_node_ = kNoNode;
  Port warp_starter_;
  uint32_t next_sub_core_;
  WarpMask claiming_registers_ = 0;
  std::array<uint16_t, kWarpSlots> claimed_registers_ = {};
  WarpResidency residency_;
  std::unique_ptr<SmPolicies> policies_;
};

}  // namespace warpglass
