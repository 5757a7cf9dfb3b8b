// Runs what a parser accepted, but only so far that a fuzzer stays fast.
#pragma once

#include <vector>

#include "emu/emulator.h"

namespace warpglass::fuzz {

// Both throw InputError for a launch that is valid but too large for that.
void require_small(const LaunchShape& shape);
void require_small(const Snapshot& snapshot);

// Returns the trace, which the next call overwrites.
Path emulate_briefly(Snapshot& snapshot, EmulationOptions options = {});
void simulate_briefly(const Path& trace);

// Emulates and simulates; `variant` picks the schedule, and whether values are skipped.
void run_briefly(Snapshot& snapshot, size_t variant);

// The real launches of tests/data that are small enough.
std::vector<Snapshot> small_launches();

}  // namespace warpglass::fuzz
