// Warp scheduler: the same warp while it can issue, else the youngest that can.
#include <algorithm>

#include "model/policy.h"

namespace warpglass {
namespace {

int pick_youngest(uint32_t ready_slots, int /*last_slot*/, std::span<const uint8_t> by_age) {
  return *std::find_if(by_age.rbegin(), by_age.rend(), [&](int slot) { return (ready_slots >> slot & 1) != 0; });
}

const bool greedy_youngest = register_policy("greedy_youngest", WarpScheduler{.greedy = true, .pick = pick_youngest});

}  // namespace
}  // namespace warpglass
