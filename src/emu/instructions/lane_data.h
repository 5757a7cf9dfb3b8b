// Moves each lane's bytes between memory and registers.
#pragma once

#include "emu/memory/warp_access.h"

namespace warpglass::emu {

struct LaneData {
  static constexpr int kMostBytes = 16;
  using Bytes = std::array<char, kMostBytes>;

  // Takes .U8, .S8, .U16, .S16, .32, .64 or .128.
  static LaneData take(Binder& binder);

  int registers() const { return (bytes + 3) / 4; }
  uint32_t extend(uint32_t value) const { return (value ^ sign_bit) - sign_bit; }

  // The lanes that are to be written but not read get zero. `contiguous` is what locate() gave.
  void load(const LanePointers& from, bool contiguous, LaneMask read, Registers& registers, ResultRegisters into,
            LaneMask written) const;
  void store(const Registers& registers, SourceRegisters from, const LanePointers& into, bool contiguous,
             LaneMask lanes) const;
  Bytes of_lane(const Registers& registers, SourceRegisters from, int lane) const;

  uint8_t bytes = 4;
  uint32_t sign_bit = 0;
};

}  // namespace warpglass::emu
