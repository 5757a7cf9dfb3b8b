// The block scheduler's policy, with what it has placed so far.
#pragma once

#include <map>

#include "model/hosting/hosted_policy.h"
#include "model/launch_plan.h"

namespace warpglass {

class PlacementPolicy {
 public:
  using Placement = policy::BlockPlacement::Placement;

  PlacementPolicy(const GpuConfig& gpu, Counters& counters);

  void launch_began(NodeId node, const LaunchPlan& plan);
  // `is_chip_empty`: no block will end, so to wait is a mistake.
  std::optional<Placement> place(NodeId node, std::span<const policy::SmWithRoom> sms, Cycle now, bool is_chip_empty);
  void cluster_ended(NodeId node, Placement placement, Cycle now);

 private:
  struct Progress {
    policy::Launch launch;
    std::vector<bool> is_placed;
    uint64_t next = 0;
    uint64_t ended = 0;
  };

  Hosted<policy::BlockPlacement> policy_;
  std::map<NodeId, Progress> launches_;
};

}  // namespace warpglass
