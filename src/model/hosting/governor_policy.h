// The chip's clock governor, and the sensors that it reads.
#pragma once

#include "energy/energy.h"
#include "model/hosting/hosted_policy.h"

namespace warpglass {

class GovernorPolicy {
 public:
  explicit GovernorPolicy(const GpuConfig& gpu);

  double lowest_mhz() const { return lowest_mhz_; }
  bool is_due(double now_ns) const { return now_ns >= asked_at_ns_ + interval_ns_; }
  // Returns its clock as a share of chip.sm_clock. `so_far` has the chip's counts since it began, and the operands of
  // the launch that is running. The policy counts into `account`, if that is not null.
  double govern(Cycle now, double now_ns, const Activity& so_far, Counters* account);

 private:
  const GpuConfig& gpu_;
  Hosted<policy::Governor> policy_;
  const double lowest_mhz_;
  const double interval_ns_;
  double mhz_;
  Cycle asked_at_ = 0;
  double asked_at_ns_ = 0;
  Counters counted_;
};

}  // namespace warpglass
