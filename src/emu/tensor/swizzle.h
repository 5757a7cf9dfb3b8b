#pragma once

#include <cstdint>

namespace warpglass::emu {

// How TMA and WGMMA permute the 16-byte chunks of shared memory. A width of 16 bytes is no permutation.
struct Swizzle {
  static constexpr uint32_t kChunkBytes = 16;

  uint32_t width = kChunkBytes;

  bool is_none() const { return width == kChunkBytes; }
  uint32_t apply(uint32_t address) const { return address ^ (address >> 3 & (width - kChunkBytes)); }
};

}  // namespace warpglass::emu
