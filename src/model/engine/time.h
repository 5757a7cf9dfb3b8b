#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpglass {

// What a part of the model still holds when the device is at rest is listed by its keep(), in lasting_state.cpp.
class StateArchive;

// SM cycles since the device began.
using Cycle = uint64_t;
inline constexpr Cycle kNever = UINT64_MAX;

// 1/1024 of a cycle, for units on other clocks and for rates that are not whole.
using Ticks = uint64_t;
inline constexpr Ticks kTicksPerCycle = 1024;

constexpr Ticks to_ticks(Cycle cycle) { return cycle * kTicksPerCycle; }
constexpr Cycle to_cycle(Ticks ticks) { return (ticks + kTicksPerCycle - 1) / kTicksPerCycle; }
inline Ticks ticks_in(double cycles) { return std::llround(cycles * kTicksPerCycle); }

// Something that serves one user at a time, in the order of asking. Its queue is only the time when it is next free.
class Port {
 public:
  // Returns when the use begins.
  Cycle take(Cycle earliest, Ticks duration) {
    const Ticks start = std::max(free_, to_ticks(earliest));
    free_ = start + duration;
    busy_ += duration;
    return start / kTicksPerCycle;
  }

  Cycle free_at() const { return to_cycle(free_); }
  Ticks busy() const { return busy_; }
  uint64_t busy_cycles() const { return busy_ / kTicksPerCycle; }

 private:
  Ticks free_ = 0;
  Ticks busy_ = 0;
};

}  // namespace warpglass
