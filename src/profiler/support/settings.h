#pragma once

#include "base/error.h"

namespace warpglass::profiler {

inline constexpr uint64_t kMostMilliseconds = 1'000'000'000;

// A number of a configuration, where 0 selects the default.
inline uint64_t setting(const char* name, uint64_t value, uint64_t fallback, uint64_t most) {
  if (value > most) throw InputError("{} is {}, but can be at most {}", name, value, most);
  return value == 0 ? fallback : value;
}

inline void require_stopped(bool running) {
  if (running) throw InputError("the profiler is running; stop it first");
}

inline void require_configured(bool configured) {
  if (!configured) throw InputError("the profiler is not configured; call configure first");
}

}  // namespace warpglass::profiler
