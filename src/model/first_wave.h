#pragma once

#include <span>
#include <vector>

#include "model/machine.h"

namespace warpglass {

// Where the first blocks of a launch without clusters go on empty SMs, by block. `in_turn` has the unclustered SMs,
// and then the others GPC by GPC.
std::vector<UnitId> first_wave(const Machine& machine, std::span<const UnitId> in_turn, uint64_t blocks);

}  // namespace warpglass
