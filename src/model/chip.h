#pragma once

#include <memory>

#include "model/block_scheduler.h"
#include "model/engine/engine.h"
#include "model/memory/dram_channel.h"
#include "model/memory/gpc.h"
#include "model/memory/l2_slice.h"
#include "model/memory/spin_wait_monitor.h"

namespace warpglass {

class HostLink;
class Observer;
class Sm;

// What outlasts a restart of the device.
struct WarmState {
  std::vector<SectoredCache> l2;  // by slice
  std::vector<Tlb> translations;  // by GPC
};

// All the units of a GPU.
class Chip {
 public:
  // Launches may be given here, or to the scheduler's front end as it runs.
  Chip(const Machine& machine, std::span<const LaunchPlan> launches, const FetchLines& lines, WarmState& warm);
  ~Chip();

  std::vector<Unit*> units() const { return units_; }
  const BlockScheduler& scheduler() const { return scheduler_; }
  BlockScheduler& scheduler() { return scheduler_; }
  HostLink& host_link() const { return *host_link_; }

  void set_observer(int sm, Observer& observer) const;
  // After `lines` has grown.
  void renumber(const FetchLines& lines) const;

  Counters counters(Cycle now) const;
  ChipCounters counters_by_unit(Cycle now) const;
  uint64_t busiest_sm_cycles(Cycle now) const;
  std::pair<uint64_t, uint64_t> warp_and_thread_instructions(size_t launch) const;
  uint64_t tensor_cycles() const;
  // From when the node gives some GPC no more tensor work, and that GPC's clock has recovered from what it had.
  Cycle first_gpc_at_full_clock(NodeId node, const Machine& machine) const;
  Cycle last_write_done() const;

  // One node's share of the counts.
  Counters counters_of(NodeId node, Cycle now) const;
  uint64_t busiest_sm_cycles_of(NodeId node, Cycle now) const;
  uint64_t queued_write_sectors_of(NodeId node) const;
  void close_account(NodeId node, NodeId oldest_open) const;

  // The launch whose work threw, or kNoNode.
  NodeId failed_node() const;
  // Who waits for what, when nothing can move.
  std::string describe_deadlock() const;

 private:
  BlockScheduler scheduler_;
  SpinWaitMonitor spin_wait_monitor_;
  std::unique_ptr<HostLink> host_link_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<std::unique_ptr<Gpc>> gpcs_;
  std::vector<std::unique_ptr<L2Slice>> slices_;
  std::vector<std::unique_ptr<DramChannel>> channels_;
  std::vector<Unit*> units_;
};

}  // namespace warpglass
