// Which instructions compute something that can reach the trace: an address, a guard, a branch or a recorded operand.
#pragma once

#include <vector>

#include "emu/bind/kernel.h"

namespace warpglass::emu {

struct Liveness {
  std::vector<bool> needed;              // by instruction
  std::vector<uint16_t> slots_at_entry;  // that a needed instruction may read before any has written them
};

// `forced` are needed whatever follows: the stores whose data a needed load reads.
Liveness find_needed(const Kernel& kernel, const std::vector<bool>& forced);

}  // namespace warpglass::emu
