// Warp scheduler (greedy-then-oldest, GTO): the same warp while it can issue, else the oldest that can.
// With this one, the SM also lets a block's warps take turns at a busy pipe, as the hardware does.
#include <algorithm>

#include "model/policy.h"

namespace warpglass {
namespace {

int pick_oldest(uint32_t ready_slots, int /*last_slot*/, std::span<const uint8_t> by_age) {
  return *std::find_if(by_age.begin(), by_age.end(), [&](int slot) { return (ready_slots >> slot & 1) != 0; });
}

const bool greedy_oldest = register_policy("greedy_oldest", WarpScheduler{.greedy = true, .pick = pick_oldest});

}  // namespace
}  // namespace warpglass
