#pragma once

#include <array>
#include <bit>

#include "model/engine/pool.h"
#include "model/engine/time.h"

namespace warpglass {

// Bit 16 s + n is slot n of sub-core s.
using WarpMask = uint64_t;

// The warps that become ready in each of the next few cycles.
class WakeWheel {
 public:
  static constexpr Cycle kReach = 192;

  void add(Cycle time, WarpMask warps) {
    slots_[time % kSlots] |= warps;
    occupied_[time % kSlots / 64] |= uint64_t{1} << time % 64;
  }

  WarpMask take(Cycle time) {
    const WarpMask warps = slots_[time % kSlots];
    slots_[time % kSlots] = 0;
    occupied_[time % kSlots / 64] &= ~(uint64_t{1} << time % 64);
    return warps;
  }

  // Only warms the host's cache.
  void prefetch(Cycle from, Cycle end) const {
    for (Cycle time = from; time < std::min(end, from + kSlots); time += kHostLineBytes / sizeof(WarpMask))
      prefetch_on_host<true>(&slots_[time % kSlots]);
  }

  WarpMask waking_between(Cycle from, Cycle end) const {
    WarpMask warps = 0;
    for (Cycle time = from; time < end; ++time) warps |= slots_[time % kSlots];
    return warps;
  }

  // The first cycle from `time` on that wakes a warp.
  Cycle next(Cycle time) const {
    if (const uint64_t rest = occupied_[time % kSlots / 64] >> time % 64; rest != 0)
      return time + std::countr_zero(rest);
    for (Cycle start = time / 64 * 64 + 64; start < time + kReach; start += 64) {
      if (const uint64_t word = occupied_[start % kSlots / 64]; word != 0) return start + std::countr_zero(word);
    }
    return kNever;
  }

 private:
  static constexpr Cycle kSlots = 256;

  std::array<uint64_t, kSlots / 64> occupied_ = {};
  std::array<WarpMask, kSlots> slots_ = {};
};

}  // namespace warpglass
