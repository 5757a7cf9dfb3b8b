#pragma once

#include "emu/memory/global_memory.h"

namespace warpglass::emu {

// emulate(), on one thread if there is an observer.
EmulationResult emulate_observed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                                 const StoreObserver* observer);

}  // namespace warpglass::emu
