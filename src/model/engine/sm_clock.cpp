#include "model/engine/sm_clock.h"

#include <utility>

namespace warpglass {
namespace {

// Following the load more often would only cost time.
constexpr Cycle kWindowsPerStep = 16;
constexpr double kDeepestDrop = 0.9;

}  // namespace

double clock_under_tensor_load(const GpuConfig& gpu, double busy_share) {
  const ChipConfig& chip = gpu.chip;
  const double load = busy_share * (gpu.tensor.rate / chip.tensor_load_rate);
  return chip.sm_clock * (1 - std::min(chip.tensor_clock_drop + chip.tensor_load_clock_drop * load, kDeepestDrop));
}

SmClock::SmClock(Machine& machine)
    : machine_(machine), step_(machine.lookahead() * kWindowsPerStep), unscaled_mhz_(machine.gpu.chip.sm_clock) {
  machine_.set_sm_clock(machine_.gpu.chip.sm_clock);
  changes_.push_back({0, 0, machine_.sm_mhz()});
}

void SmClock::follow_load(Cycle now, uint64_t tensor_cycles) {
  if (tensor_cycles == 0) return;
  const uint64_t used = tensor_cycles - std::exchange(tensor_cycles_, tensor_cycles);
  if (used != 0) tensor_used_at_ = now;
  const ChipConfig& config = machine_.gpu.chip;
  // Fewer SMs load the same supply less. A larger chip is taken to have a larger one.
  const int supplied_sms = std::max(machine_.sms, *config.tensor_load_sms);
  const double busy_share = std::min(1.0, 1.0 * used / step_ / kSubCores / supplied_sms);
  const bool has_recovered = std::cmp_greater(now - tensor_used_at_, *config.tensor_clock_recovery);
  unscaled_mhz_ = has_recovered ? config.sm_clock : clock_under_tensor_load(machine_.gpu, busy_share);
  scale(now, changes_.back().scale);
}

void SmClock::scale(Cycle now, double share) {
  machine_.set_sm_clock(unscaled_mhz_ * share);
  if (machine_.sm_mhz() != changes_.back().mhz || share != changes_.back().scale)
    changes_.push_back({now, nanoseconds_at(now), machine_.sm_mhz(), share, summed_scale_at(now)});
}

const SmClock::Change& SmClock::change_before(Cycle cycle) const {
  return *std::prev(std::ranges::upper_bound(changes_, cycle, {}, &Change::cycle));
}

double SmClock::nanoseconds_at(Cycle cycle) const {
  const Change& change = change_before(cycle);
  return change.nanoseconds + (cycle - change.cycle) * 1000.0 / change.mhz;
}

double SmClock::summed_scale_at(Cycle cycle) const {
  const Change& change = change_before(cycle);
  return change.summed_scale + static_cast<double>(cycle - change.cycle) * change.scale;
}

double SmClock::mean_scale(Cycle start, Cycle end) const {
  return end > start ? (summed_scale_at(end) - summed_scale_at(start)) / static_cast<double>(end - start)
                     : change_before(start).scale;
}

}  // namespace warpglass
