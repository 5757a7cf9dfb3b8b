// DRAM scheduler (FR-FCFS): the oldest request to an open row, else the oldest that keeps the bus waiting least.

#include "model/policy.h"

namespace warpglass {
namespace {

uint32_t pick_fr_fcfs(const DramChoices& choices) {
  const uint32_t size = choices.size();
  const uint32_t hit = choices.first_row_hit();
  uint32_t best = hit < size ? hit : 0;
  uint64_t least = choices.delay(best);
  for (uint32_t position = 0; position < size && least != 0; ++position) {
    if (const uint64_t delay = choices.delay(position); delay < least) {
      least = delay;
      best = position;
    }
  }
  return best;
}

const bool row_hit_first = register_policy("row_hit_first", DramScheduler{pick_fr_fcfs});

}  // namespace
}  // namespace warpglass
