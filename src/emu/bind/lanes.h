// A register is 32 lanes side by side, so that an instruction is a few vector operations of the host.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "base/units.h"

namespace warpglass::emu {

using Lanes = std::array<uint32_t, kWarpLanes>;

inline constexpr Lanes kLaneBit = [] {
  Lanes bits = {};
  for (int lane = 0; lane < kWarpLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// Unlike a shift, this vectorises on every host.
inline bool has_lane(LaneMask lanes, int lane) { return (lanes & kLaneBit[lane]) != 0; }
inline uint32_t ones_if(bool condition) { return condition ? ~0U : 0; }
inline int first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

template <class Test>
LaneMask lanes_where(Test test) {
  LaneMask lanes = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) lanes |= ones_if(test(lane)) & kLaneBit[lane];
  return lanes;
}

inline void write_lanes(Lanes& target, const Lanes& values, LaneMask lanes) {
  if (lanes == kAllLanes) {
    for (int lane = 0; lane < kWarpLanes; ++lane) target[lane] = values[lane];
    return;
  }
  for (int lane = 0; lane < kWarpLanes; ++lane)
    target[lane] ^= (target[lane] ^ values[lane]) & ones_if(has_lane(lanes, lane));
}

// Starts as what the host supports. Both paths give the same bits; a test clears it to show that.
extern bool use_avx2;

// kFunction and all that it calls, compiled again for AVX2.
template <auto kFunction, class... Args>
#if defined(__x86_64__)
[[gnu::target("avx2,fma,bmi,bmi2,popcnt,lzcnt"), gnu::flatten]]
#endif
auto with_avx2(Args... args) {
  return kFunction(std::forward<Args>(args)...);
}

template <auto kFunction, class Result, class... Args>
auto fastest_of(Result (*portable)(Args...)) {
  return use_avx2 ? &with_avx2<kFunction, Args...> : portable;
}

// The best build of a function for this host.
template <auto kFunction>
auto fastest() {
  return fastest_of<kFunction>(kFunction);
}

}  // namespace warpglass::emu
