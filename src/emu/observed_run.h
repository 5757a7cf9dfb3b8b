#pragma once

#include "emu/memory/global_memory.h"

namespace warpglass::emu {

// emulate(), on one thread if there is an observer.
EmulationResult emulate_observed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                                 const StoreObserver* observer);

// Ways to run a launch that show why its output differs from the GPU's.
struct Probe {
  const StoreObserver* observer = nullptr;
  bool runs_clusters_in_turn = false;  // each starts when the one before has ended
};

EmulationResult emulate_probed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                               const Probe& probe);

}  // namespace warpglass::emu
