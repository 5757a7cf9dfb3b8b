#include "model/hosting/governor_policy.h"

#include <utility>

namespace warpglass {
namespace {

// The range of chip.sm_clock.
constexpr double kLeastMhz = 10;
constexpr double kMostMhz = 20000;

}  // namespace

GovernorPolicy::GovernorPolicy(const GpuConfig& gpu)
    : gpu_(gpu),
      policy_(gpu, gpu.chip.governor, site_in(gpu, policy::Unit::chip)),
      lowest_mhz_(policy_.call(&policy::Governor::lowest_mhz)),
      interval_ns_(policy_.call(&policy::Governor::interval_ns)),
      mhz_(gpu.chip.sm_clock) {
  if (!(lowest_mhz_ >= kLeastMhz && lowest_mhz_ <= mhz_))
    policy_.refuse("gives {} MHz as its lowest clock, which must be from {} to {}", lowest_mhz_, kLeastMhz, mhz_);
  if (!(interval_ns_ >= 0)) policy_.refuse("gives {} ns as its interval", interval_ns_);
}

double GovernorPolicy::govern(Cycle now, double now_ns, const Activity& so_far, Counters* account) {
  const Counters counts = so_far.counters - std::exchange(counted_, so_far.counters);
  const auto cycles = static_cast<double>(now - std::exchange(asked_at_, now));
  const double nanoseconds = now_ns - std::exchange(asked_at_ns_, now_ns);
  const auto share = [&](Counter busy, int units) {
    return std::min(1.0, static_cast<double>(counts[busy]) / cycles / units);
  };
  const Activity interval = {counts, so_far.operands,          so_far.tensor_input_bits, so_far.uses_wgmma,
                             0,      mhz_ / gpu_.chip.sm_clock};
  const int sub_cores = gpu_.chip.sms * kSubCores;
  const policy::Load load = {.now_ns = now_ns,
                             .nanoseconds = nanoseconds,
                             .mhz = mhz_,
                             .watts = idle_watts(gpu_) + watts(dynamic_energy(interval, gpu_).total(), nanoseconds),
                             .watt_limit = gpu_.chip.power_limit,
                             .issue_share = share(Counter::instructions, sub_cores),
                             .tensor_share = share(Counter::tensor_active, sub_cores),
                             .l2_share = share(Counter::busy_l2, gpu_.l2.slices),
                             .dram_share = share(Counter::busy_dram, gpu_.dram.channels)};
  policy_.count_into(account);
  mhz_ = policy_.call(&policy::Governor::clock, load);
  policy_.count_into(nullptr);
  if (!(mhz_ >= lowest_mhz_ && mhz_ <= kMostMhz))
    policy_.refuse("chose {} MHz; a clock must be from its lowest_mhz(), {}, to {}", mhz_, lowest_mhz_, kMostMhz);
  return mhz_ / gpu_.chip.sm_clock;
}

}  // namespace warpglass
