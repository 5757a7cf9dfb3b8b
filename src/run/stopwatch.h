#pragma once

#include <chrono>
#include <utility>

namespace warpglass {

class Stopwatch {
 public:
  // Seconds since the last lap.
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace warpglass
