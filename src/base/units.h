#pragma once

#include <bit>
#include <cstdint>

namespace warpglass {

using Address = uint64_t;
using LaneMask = uint32_t;

inline constexpr int kWarpLanes = 32;
inline constexpr LaneMask kAllLanes = 0xffffffff;
inline constexpr uint32_t kSectorBytes = 32;
inline constexpr uint32_t kLineBytes = 128;

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

// Calls visit(index) for each set bit, lowest first.
template <class Mask, class Visit>
[[gnu::always_inline]] inline void for_each_bit(Mask mask, Visit&& visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  // Linear indices run with x fastest.
  uint64_t index_of(Dim3 at) const { return at.x + x * (at.y + uint64_t{y} * at.z); }
  Dim3 position_of(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
  bool operator==(const Dim3&) const = default;
};

}  // namespace warpglass
