#pragma once

#include "emu/machine/cluster.h"

namespace warpglass::emu {

// Adds bytes to a barrier, arrives at it, and records that.
void update_mbarrier(Warp& warp, LaneMask lanes, Mbarrier& barrier, int32_t bytes, uint32_t arrivals);

// Calls visit(value, lanes) for each distinct value among the lanes, in the order of their first lanes.
template <class Visit>
void for_each_distinct(const Lanes& values, LaneMask lanes, Visit visit) {
  while (lanes != 0) {
    const uint32_t value = values[first_lane(lanes)];
    const LaneMask alike =
        std::has_single_bit(lanes) ? lanes : lanes & lanes_where([&](int lane) { return values[lane] == value; });
    visit(value, alike);
    lanes &= ~alike;
  }
}

}  // namespace warpglass::emu
