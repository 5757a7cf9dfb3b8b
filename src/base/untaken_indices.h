#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace warpglass {

// One thread's part of a parallel loop. It takes from the front and others from the back, so that the same few items
// move each time. What was written before offer() is visible to whoever takes an index.
class alignas(64) UntakenIndices {
 public:
  void offer(uint32_t first, uint32_t end) { range_.store(first | uint64_t{end} << 32, std::memory_order_release); }

  std::optional<uint32_t> take(bool is_owner) {
    for (uint64_t range = range_.load(std::memory_order_relaxed); static_cast<uint32_t>(range) < range >> 32;) {
      const uint64_t rest = is_owner ? range + 1 : range - (uint64_t{1} << 32);
      if (range_.compare_exchange_weak(range, rest, std::memory_order_acquire)) return is_owner ? range : rest >> 32;
    }
    return std::nullopt;
  }

 private:
  std::atomic<uint64_t> range_ = 0;  // the first in the low half, the end in the high half
};

}  // namespace warpglass
