// Finds the accesses that wait for another warp: those whose result decides whether their loop goes round again.
#pragma once

#include <vector>

#include "emu/bind/kernel.h"

namespace warpglass::emu {

enum class Poll : uint8_t {
  none,
  of_warp,
  of_block,  // its loop also holds a barrier, at which the other warps learn the outcome
};

// By instruction.
std::vector<Poll> find_polls(const Kernel& kernel);

// True for a check of an mbarrier that no branch looks at soon after.
bool only_peeks(const Kernel& kernel, uint32_t index);

}  // namespace warpglass::emu
