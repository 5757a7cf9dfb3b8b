// A timed launch as the search for causes reads it.
#pragma once

#include <functional>

#include "report/results.h"

namespace warpglass::advice {

// An instruction that ran.
struct Site {
  uint32_t index;  // in the program
  const Instruction* instruction;
  const InstructionTally* tally;
  SourceLine place;

  // Of its warps, in issuing it and in waiting to.
  double cycles() const;
  bool shares_line_with(const Site& other) const {
    return place.line == other.place.line && place.file == other.place.file;
  }
};

using Sites = std::vector<const Site*>;
using Weight = std::function<double(const Site&)>;

double total(const Sites& sites, const Weight& weight);
const Site& heaviest(const Sites& sites, const Weight& weight);
// The heaviest line first. Code without line information is one line.
std::vector<Sites> by_line(const Sites& sites, const Weight& weight);
// The weight that is one of the counts.
inline Weight count_of(uint64_t InstructionTally::*count) {
  return [count](const Site& site) { return static_cast<double>(site.tally->*count); };
}

// From the target of a backward branch to that branch.
struct Loop {
  const Site* head;
  const Site* tail;

  bool holds(const Site& site) const { return &site >= head && &site <= tail; }
};

class KernelProfile {
 public:
  // The timing must have an observation.
  KernelProfile(const TraceFile& trace, const KernelTiming& timing, const GpuConfig& gpu);
  KernelProfile(const KernelProfile&) = delete;

  const LaunchShape& shape() const { return trace.info().header.shape; }
  double warps() const { return static_cast<double>(shape().grid.count() * shape().warps_per_block()); }
  // At least 1, so that it can divide.
  double count(Counter counter) const { return std::max(1.0, static_cast<double>(timing.counters[counter])); }
  // The busy share of the busiest kind of unit that all SMs share, and of those inside the SMs.
  double shared_utilisation() const { return utilisation(true); }
  double sm_utilisation() const { return utilisation(false); }
  // What the busiest of all has to spare, and so the most that hiding latency can gain.
  double spare_share() const { return 1 - std::max(shared_utilisation(), sm_utilisation()); }
  // Blocks wait for each other through memory, so the grid must stay as it is, and the waits are no warp's fault.
  bool blocks_meet() const { return shape().cooperative || !trace.info().awaited_words.empty(); }

  Sites sites_where(const std::function<bool(const Site&)>& test) const;
  // The next that ran, by offset; null after the last.
  const Site* after(const Site& site) const { return &site == &sites_.back() ? nullptr : &site + 1; }
  bool has(OpClass op_class) const;
  // An entry for each instruction of the program.
  std::vector<bool> mask_of(const Sites& sites) const;

  const std::vector<Loop>& loops() const { return loops_; }
  std::optional<Loop> innermost_loop_of(const Site& site) const;
  // Whether the load's address comes from what it read in the turn before.
  bool chases_pointers(const Site& load, const Loop& loop) const;

  const TraceFile& trace;
  const KernelTiming& timing;
  const GpuConfig gpu;  // as far as the launch may use it

 private:
  double utilisation(bool of_shared_units) const;

  std::vector<Share> units_;
  std::vector<Site> sites_;  // by offset
  std::vector<Loop> loops_;  // the shortest first
};

}  // namespace warpglass::advice
