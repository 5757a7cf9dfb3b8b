// Fills caches without taking time.
#pragma once

#include "model/chip.h"

namespace warpglass {

// Empty caches.
WarmState cold_state(const Machine& machine);
void flush(WarmState& state);

// Puts the range, or its end if it is too large, in L2.
void warm(WarmState& state, const Machine& machine, AddressRange range);
// Puts what the launch reads and writes in L2, block after block.
void warm(WarmState& state, const Machine& machine, const TraceFile& trace);
// Adds dirty lines that no memory backs, up to the size of L2.
void plant_dirty_lines(WarmState& state, const Machine& machine, double mebibytes);

}  // namespace warpglass
