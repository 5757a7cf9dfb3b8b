#include "check/load_spoiler.h"

namespace warpglass::check {
namespace {

class ClusterSpoiler : public emu::ClusterMonitor {
 public:
  explicit ClusterSpoiler(const WarpLoads& loads) : loads_(loads) {}

  void before(emu::Warp& /*warp*/, LaneMask lanes) override { lanes_ = lanes; }

  void after(emu::Warp& warp) override {
    if (!loads_.contains({warp.pc, &warp - warp.cluster->warps.data()})) return;
    warp.cluster->launch.kernel.facts()[warp.pc].results.for_each([&](uint32_t slot) {
      if (slot >= emu::Places::kFirstPredicate) return;
      for_each_bit(lanes_,
                   [&](int lane) { warp.slots[slot][lane] = warp.slots[slot][lane] == UINT32_MAX ? 0 : UINT32_MAX; });
    });
  }

 private:
  const WarpLoads& loads_;
  LaneMask lanes_ = 0;
};

}  // namespace

std::vector<bool> LoadSpoiler::choose_instructions(const emu::Kernel& kernel) {
  std::vector<bool> chosen(kernel.program().instructions.size());
  for (const auto& [instruction, warp] : loads_) chosen[instruction] = true;
  return chosen;
}

std::unique_ptr<emu::ClusterMonitor> LoadSpoiler::watch(emu::Cluster& /*cluster*/) {
  return std::make_unique<ClusterSpoiler>(loads_);
}

}  // namespace warpglass::check
