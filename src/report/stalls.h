#pragma once

#include <map>

#include "report/results.h"

namespace warpglass {

// Each reason's share of the warp cycles, the commonest first, from counters under Nsight Compute's names. `selected`
// are the cycles in which the warp issued.
std::vector<Share> stall_shares(const std::map<std::string, double>& counters);

}  // namespace warpglass
