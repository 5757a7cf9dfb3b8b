#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/distinct.h"

namespace warpglass {

// What a part of the model still holds when the device is at rest is listed by its keep(), in lasting_state.cpp.
class StateArchive;

// SM cycles since the device began.
using Cycle = uint64_t;
inline constexpr Cycle kNever = UINT64_MAX;

// 1/1024 of a cycle, for units on other clocks and for rates that are not whole.
struct TickKind : AmountKind {};
using Ticks = Distinct<TickKind, uint64_t>;
inline constexpr Ticks kTicksPerCycle = Ticks(1024);

constexpr Ticks to_ticks(Cycle cycle) { return kTicksPerCycle * cycle; }
constexpr Cycle whole_cycles_in(Ticks ticks) {
  return static_cast<uint64_t>(ticks) / static_cast<uint64_t>(kTicksPerCycle);
}
// Rounds up.
constexpr Cycle to_cycle(Ticks ticks) { return whole_cycles_in(ticks + kTicksPerCycle - Ticks(1)); }
inline Ticks ticks_in(double cycles) { return Ticks(std::llround(cycles * static_cast<uint64_t>(kTicksPerCycle))); }
constexpr double cycles_of(Ticks ticks) {
  return static_cast<double>(static_cast<uint64_t>(ticks)) / static_cast<uint64_t>(kTicksPerCycle);
}
// Rounds down.
constexpr Ticks scaled(Ticks ticks, double factor) {
  return Ticks(static_cast<uint64_t>(static_cast<double>(static_cast<uint64_t>(ticks)) * factor));
}

// Something that serves one user at a time, in the order of asking. Its queue is only the time when it is next free.
class Port {
 public:
  // Returns when the use begins.
  Cycle take(Cycle earliest, Ticks duration) {
    const Ticks start = std::max(free_, to_ticks(earliest));
    free_ = start + duration;
    busy_ += duration;
    return whole_cycles_in(start);
  }

  Cycle free_at() const { return to_cycle(free_); }
  Ticks busy() const { return busy_; }
  uint64_t busy_cycles() const { return whole_cycles_in(busy_); }

 private:
  Ticks free_ = {};
  Ticks busy_ = {};
};

}  // namespace warpglass
