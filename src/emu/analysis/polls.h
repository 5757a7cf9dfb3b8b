// Finds the accesses that wait for another warp: those whose result decides whether their loop goes round again.
#pragma once

#include <vector>

#include "emu/bind/kernel.h"

namespace warpglass::emu {

// By instruction.
std::vector<bool> find_polls(const Kernel& kernel);

// True for a check of an mbarrier that no branch looks at soon after.
bool only_peeks(const Kernel& kernel, uint32_t index);

}  // namespace warpglass::emu
