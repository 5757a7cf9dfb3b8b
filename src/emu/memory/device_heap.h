// malloc and free in a kernel. The heap keeps its books inside itself, so they are saved and undone with its memory.
#pragma once

#include "emu/bind/kernel.h"
#include "emu/memory/global_port.h"

namespace warpglass::emu {

inline constexpr Address kDeviceHeapAddress = 0xfa00'0000'0000;
// A heap is all zeros at first, and then has this size. Its first word may give another.
inline constexpr uint64_t kDefaultDeviceHeapBytes = 8 << 20;

// Null if there is no room.
Address allocate_on_heap(GlobalPort& memory, uint64_t bytes);
// Throws KernelFault for a pointer that is not in use.
void free_on_heap(GlobalPort& memory, Address pointer);

bool may_use_heap(const Program& program, const ConstantBanks& banks);

}  // namespace warpglass::emu
