// Warp scheduler: the oldest few warps take turns; the others fill their gaps.
#include <algorithm>
#include <bit>

#include "model/policy.h"

namespace warpglass {
namespace {

constexpr size_t kFavouredWarps = 4;

int pick_two_level(uint32_t ready_slots, int last_slot, std::span<const uint8_t> by_age) {
  uint32_t favoured = 0;
  for (const int slot : by_age.first(std::min(kFavouredWarps, by_age.size()))) favoured |= 1U << slot;
  const uint32_t choices = (ready_slots & favoured) != 0 ? ready_slots & favoured : ready_slots;
  const uint32_t later = choices & ~1U << last_slot;
  return std::countr_zero(later != 0 ? later : choices);
}

const bool two_level = register_policy("two_level", WarpScheduler{.greedy = false, .pick = pick_two_level});

}  // namespace
}  // namespace warpglass
