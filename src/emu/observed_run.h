#pragma once

#include "emu/analysis/plan.h"
#include "emu/memory/global_memory.h"
#include "trace/trace_info.h"

namespace warpglass::emu {

// emulate(), on one thread if there is an observer.
EmulationResult emulate_observed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                                 const StoreObserver* observer);

class LaunchMonitor;
struct TimedClock;

// Ways to run a launch that show what its trace depends on, or why its output differs from the GPU's.
struct Probe {
  const StoreObserver* observer = nullptr;
  bool runs_clusters_in_turn = false;         // each starts when the one before has ended
  const LazyMemory* lazy_memory = nullptr;    // all that is in no region
  std::span<const uint64_t> chosen_clusters;  // only these run; not with a trace
  std::span<uint8_t> indexed_loads;           // see Launch
  std::function<void(const GlobalMemory&, const Plan&)> at_end;
  const LiveMemory* live_memory = nullptr;  // as lazy_memory
  const Program* program = nullptr;         // the snapshot's listing, if that has been parsed already
  LaunchMonitor* monitor = nullptr;
  bool poisons_shared = false;
  const TimedClock* timed_clock = nullptr;
  std::optional<TraceInfo>* written = nullptr;  // gets the trace's description
  RegionReader read_regions;                    // for a snapshot without memory, on any threads at once
  // Set if that is quick only in the order of addresses, and on one thread: the first performed access then reads all.
  // It is called after the last read, and throws for damage.
  std::function<void()> finish_reading;
};

EmulationResult emulate_probed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                               const Probe& probe);

}  // namespace warpglass::emu
