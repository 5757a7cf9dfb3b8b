#include "model/hosting/placement_policy.h"

namespace warpglass {

PlacementPolicy::PlacementPolicy(const GpuConfig& gpu, Counters& counters)
    : policy_(gpu, gpu.launch.block_placement, site_in(gpu, policy::Unit::chip)) {
  policy_.count_into(&counters);
}

void PlacementPolicy::launch_began(NodeId node, const LaunchPlan& plan) {
  const LaunchShape& shape = plan.shape();
  const Dim3 cluster = shape.cluster.value_or(Dim3());
  const policy::Launch launch = {node,
                                 {shape.grid.x, shape.grid.y, shape.grid.z},
                                 {cluster.x, cluster.y, cluster.z},
                                 shape.clusters(),
                                 plan.occupancy.blocks_per_sm};
  launches_[node] = {launch, std::vector<bool>(launch.clusters)};
  policy_.call(&policy::BlockPlacement::launch_began, launch);
}

std::optional<PlacementPolicy::Placement> PlacementPolicy::place(NodeId node, std::span<const policy::SmWithRoom> sms,
                                                                 Cycle now, bool is_chip_empty) {
  auto& [launch, is_placed, next, ended] = launches_.at(node);
  const std::optional<Placement> chosen = policy_.call(&policy::BlockPlacement::place, launch, next, sms, now);
  if (!chosen && is_chip_empty) policy_.refuse("waits for a block to end, but none is running");
  if (!chosen) return chosen;
  if (chosen->cluster >= launch.clusters)
    policy_.refuse("placed cluster {} of a launch that has {}", chosen->cluster, launch.clusters);
  if (is_placed[chosen->cluster]) policy_.refuse("placed cluster {} twice", chosen->cluster);
  if (std::ranges::count(sms, chosen->sm, &policy::SmWithRoom::sm) == 0)
    policy_.refuse("chose SM {}, which is not among those with room", chosen->sm);
  is_placed[chosen->cluster] = true;
  while (next < launch.clusters && is_placed[next]) ++next;
  return chosen;
}

void PlacementPolicy::cluster_ended(NodeId node, Placement placement, Cycle now) {
  Progress& progress = launches_.at(node);
  policy_.call(&policy::BlockPlacement::cluster_ended, progress.launch, placement, now);
  if (++progress.ended == progress.launch.clusters) launches_.erase(node);
}

}  // namespace warpglass
