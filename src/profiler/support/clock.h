#pragma once

#include <cstdint>
#include <ctime>

namespace warpglass::profiler {

inline constexpr uint64_t kMillisecond = 1'000'000;
inline constexpr uint64_t kSecond = 1'000'000'000;

// Nanoseconds, or 0 if there is no such clock.
inline uint64_t read_clock(clockid_t clock) {
  timespec time = {};
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * kSecond + time.tv_nsec : 0;
}

inline uint64_t steady_now() { return read_clock(CLOCK_MONOTONIC); }

// Also the clock of everything that happens on the GPU, since CUPTI reports in it.
inline uint64_t wall_now() { return read_clock(CLOCK_REALTIME); }

// One instant on both clocks.
struct ClockAnchor {
  uint64_t steady = steady_now();
  uint64_t wall = wall_now();
};

}  // namespace warpglass::profiler
