#pragma once

#include <cupti_activity.h>

#include <thread>

#include "profiler/cuda/libraries.h"
#include "profiler/support/clock.h"

namespace warpglass::profiler {

// CUPTI reports wall time, until torch.profiler swaps its clock, for the whole process, for the CPU's cycle counter.
class CuptiClock {
 public:
  // Call before converting a batch.
  void compare() {
    require(CUPTI(cuptiGetTimestamp)(&latest_.cupti), "read CUPTI's clock");
    latest_.wall = wall_now();
    if (is_wall_time(latest_.cupti)) {
      first_ = {};
    } else if (first_.wall == 0) {
      first_ = latest_;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      compare();
    }
  }

  // 0 if it cannot be converted.
  uint64_t to_wall(uint64_t time) const {
    if (time == 0 || is_wall_time(time)) return time;
    if (first_.wall == 0) return 0;
    const double rate = static_cast<double>(latest_.wall - first_.wall) / (latest_.cupti - first_.cupti);
    const uint64_t wall = latest_.wall + static_cast<int64_t>(rate * static_cast<int64_t>(time - latest_.cupti));
    return wall < latest_.wall + kSecond && is_wall_time(wall) ? wall : 0;
  }

 private:
  struct Reading {
    uint64_t cupti = 0;
    uint64_t wall = 0;
  };

  bool is_wall_time(uint64_t time) const { return std::abs(static_cast<int64_t>(time - latest_.wall)) < kDay; }

  static constexpr int64_t kDay = 86'400 * kSecond;
  Reading first_;
  Reading latest_;
};

}  // namespace warpglass::profiler
