// Fills caches without taking time.
#pragma once

#include "model/chip.h"

namespace warpglass {

struct Footprint {
  std::span<const AddressRange> read, written;
  uint64_t bytes = 0;   // in all; what the runs do not cover is taken to be read, and never used again
  uint64_t serial = 0;  // differs from that of the footprints just before
};

// Empty caches.
WarmState cold_state(const Machine& machine);
void flush(WarmState& state);
void require_page_walks(WarmState& state, std::span<const uint64_t> regions);

// Puts the range, or its end if it is too large, in L2.
void warm(WarmState& state, const Machine& machine, AddressRange range);
// Leaves L2 roughly as a launch would that sweeps all its runs of lines side by side.
void warm(WarmState& state, const Machine& machine, const Footprint& footprint);
// Adds dirty lines that no memory backs, up to the size of L2.
void plant_dirty_lines(WarmState& state, const Machine& machine, double mebibytes);

}  // namespace warpglass
