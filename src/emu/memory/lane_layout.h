#pragma once

#include "emu/bind/lanes.h"

namespace warpglass::emu {

// How the addresses of a warp lie around its first lane's. Few layouts make up most accesses, so they are remembered.
struct alignas(32) LaneLayout {
  void analyse();

  Lanes offsets = {};  // zero in the lanes that take no part
  LaneMask lanes = 0;
  int32_t lowest = 0;
  int32_t highest = 0;
  int32_t stride = 0;
  bool strided = false;
  uint32_t offset_bits = 0;  // of all offsets together
  uint64_t hash = 0;         // as the recorder has it; only if not strided
};

}  // namespace warpglass::emu
