#include "model/engine/sm_clock.h"

#include <utility>

namespace warpglass {
namespace {

// Following the load more often would only cost time.
constexpr Cycle kSpansPerStep = 16;

}  // namespace

SmClock::SmClock(Machine& machine) : machine_(machine), step_(machine.span() * kSpansPerStep) {
  machine_.set_sm_clock(machine_.gpu.chip.sm_clock);
  changes_.push_back({0, 0, machine_.sm_mhz()});
}

void SmClock::follow_load(Cycle now, uint64_t tensor_cycles) {
  if (tensor_cycles == 0) return;
  const uint64_t used = tensor_cycles - std::exchange(tensor_cycles_, tensor_cycles);
  if (used != 0) tensor_used_at_ = now;
  const double load = std::min(1.0, 1.0 * used / step_ / kSubCores / machine_.sms);
  const ChipConfig& config = machine_.gpu.chip;
  const bool has_recovered = std::cmp_greater(now - tensor_used_at_, *config.tensor_clock_recovery);
  const double drop = has_recovered ? 0 : config.tensor_clock_drop + config.tensor_load_clock_drop * load;
  machine_.set_sm_clock(config.sm_clock * (1 - drop));
  if (machine_.sm_mhz() != changes_.back().mhz) changes_.push_back({now, nanoseconds_at(now), machine_.sm_mhz()});
}

double SmClock::nanoseconds_at(Cycle cycle) const {
  const Change& change = *std::prev(
      std::partition_point(changes_.begin(), changes_.end(), [&](const Change& each) { return each.cycle <= cycle; }));
  return change.nanoseconds + (cycle - change.cycle) * 1000.0 / change.mhz;
}

}  // namespace warpglass
