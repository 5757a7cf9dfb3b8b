#pragma once

#include <memory>

#include "model/block_scheduler.h"
#include "model/engine/engine.h"
#include "model/memory/dram_channel.h"
#include "model/memory/gpc.h"
#include "model/memory/l2_slice.h"
#include "model/memory/store_board.h"

namespace warpglass {

class Observer;
class Sm;

// What one launch leaves to the next.
struct WarmState {
  std::vector<SectoredCache> l2;           // by slice
  std::vector<Translations> translations;  // by GPC
};

// All the units of a GPU, made for one run.
class Chip {
 public:
  Chip(const Machine& machine, std::span<const LaunchPlan> launches, const FetchLines& lines, WarmState& warm);
  ~Chip();

  std::vector<Unit*> units() const { return units_; }
  const BlockScheduler& scheduler() const { return scheduler_; }

  void set_observer(int sm, Observer& observer) const;

  Counters counters(Cycle now) const;
  ChipCounters counters_by_unit(Cycle now) const;
  uint64_t busiest_sm_cycles(Cycle now) const;
  std::pair<uint64_t, uint64_t> warp_and_thread_instructions(size_t launch) const;
  uint64_t tensor_cycles() const;
  Cycle last_write_done() const;

  // Who waits for what, when nothing can move.
  std::string describe_deadlock() const;

 private:
  BlockScheduler scheduler_;
  StoreBoard store_board_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<std::unique_ptr<Gpc>> gpcs_;
  std::vector<std::unique_ptr<L2Slice>> slices_;
  std::vector<std::unique_ptr<DramChannel>> channels_;
  std::vector<Unit*> units_;
};

}  // namespace warpglass
