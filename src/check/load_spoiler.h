// Changes what some loads give, to see whether a launch's output depends on them.
#pragma once

#include <set>

#include "emu/monitor.h"

namespace warpglass::check {

// An instruction's index, and a warp's place in its cluster.
using WarpLoads = std::set<std::pair<uint32_t, uint32_t>>;

class LoadSpoiler : public emu::LaunchMonitor {
 public:
  explicit LoadSpoiler(WarpLoads loads) : loads_(std::move(loads)) {}

  std::vector<bool> choose_instructions(const emu::Kernel& kernel) override;
  std::unique_ptr<emu::ClusterMonitor> watch(emu::Cluster& cluster) override;

 private:
  WarpLoads loads_;
};

}  // namespace warpglass::check
