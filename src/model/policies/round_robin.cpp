// Warp scheduler: the next slot after the last one that can issue.
#include <bit>

#include "model/policy.h"

namespace warpglass {
namespace {

int pick_in_turn(uint32_t ready_slots, int last_slot, std::span<const uint8_t> /*by_age*/) {
  const uint32_t later = ready_slots & ~1U << last_slot;
  return std::countr_zero(later != 0 ? later : ready_slots);
}

const bool round_robin = register_policy("round_robin", WarpScheduler{.greedy = false, .pick = pick_in_turn});

}  // namespace
}  // namespace warpglass
