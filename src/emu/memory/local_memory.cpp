#include "emu/memory/local_memory.h"

#include <algorithm>

#include "base/units.h"
#include "emu/fault.h"
#include "emu/memory/missing_value.h"

namespace warpglass::emu {
void LocalMemory::reach(uint32_t lowest, uint64_t end) {
  if (end > kTop || lowest < kBottom)
    throw KernelFault(Fault::stray_address, "stray address: {:#x} is outside the thread's stack",
                      end > kTop ? end - 1 : lowest);
  if (kTop - lowest <= depth_) return;
  const uint32_t depth = std::max(round_up(kTop - lowest, 64U), 2 * depth_);
  std::vector<char> deeper(size_t{depth} * kWarpLanes);
  for (size_t lane = 0; lane < kWarpLanes; ++lane)
    std::copy_n(content_.begin() + lane * depth_, depth_, deeper.begin() + (lane + 1) * depth - depth_);
  content_ = std::move(deeper);
  poisons_.resize(depth_ / 4);
  poisons_.resize(depth / 4);
  depth_ = depth;
}

void LocalMemory::check(uint32_t address, uint32_t bytes) const {
  for (uint32_t at = address; at < address + bytes; at += 4) {
    if (const uint8_t poison = poisons_[(kTop - 1 - at) / 4]; poison != 0) throw MissingValue{poison};
  }
}

void LocalMemory::mark(uint32_t address, uint32_t bytes, uint8_t poison) {
  for (uint32_t at = address; at < address + bytes; at += 4) poisons_[(kTop - 1 - at) / 4] = poison;
}

}  // namespace warpglass::emu
