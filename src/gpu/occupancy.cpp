#include "gpu/occupancy.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "gpu/shared_capacity.h"

namespace warpglass {
namespace {

constexpr uint32_t kRegisterGranule = 8;
constexpr uint32_t kSharedGranule = 128;

std::vector<int> gpc_sizes(const ChipConfig& chip) {
  if (!(*chip.gpc_sms).empty()) return chip.gpc_sms;
  std::vector<int> sizes(std::min(*chip.gpcs, divide_up(*chip.sms, 2)));
  for (int sm = 0; sm < chip.sms; ++sm) ++sizes[sizes.size() - 1 - sm / 2 % sizes.size()];
  return sizes;
}

uint32_t smallest_carveout(const L1Config& l1, uint32_t bytes) {
  for (const int kib : *l1.carveouts) {
    if (kib * 1024U >= bytes) return kib * 1024;
  }
  return largest_carveout(l1);
}

// The driver leaves room for more blocks than fit. This rule gives its choice for most launches that we have seen.
uint32_t default_carveout(const GpuConfig& gpu, const LaunchShape& shape, uint32_t resident_bytes) {
  constexpr uint32_t kMostSpareBytes = 26 * 1024;
  if (shape.shared_bytes() == 0) return smallest_carveout(gpu.l1, gpu.sm.blocks * gpu.l1.reserved_shared);
  return smallest_carveout(gpu.l1, resident_bytes + std::min(resident_bytes, kMostSpareBytes));
}

uint32_t count_resident_clusters(const GpuConfig& gpu, uint32_t cluster_blocks, uint32_t blocks_per_sm) {
  std::map<int, uint32_t> group_sizes;
  for (const SmPlace& sm : place_sms(gpu)) ++group_sizes[sm.cluster_group];
  uint32_t clusters = 0;
  for (const auto& [group, sms] : group_sizes)
    clusters += sms >= cluster_blocks ? sms * blocks_per_sm / cluster_blocks : 0;
  return clusters;
}

}  // namespace

std::vector<SmPlace> place_sms(const GpuConfig& gpu) {
  const std::vector<int> sizes = gpc_sizes(gpu.chip);
  const int gpcs = static_cast<int>(sizes.size());
  const int unclustered = std::min(*gpu.chip.unclustered_sms, sizes[0] / 2) / 2 * 2;
  std::vector<SmPlace> places;
  for (int gpc = 0; gpc < gpcs; ++gpc) {
    for (int sm = 0; sm < sizes[gpc]; ++sm) {
      const bool apart = gpc == 0 && sm < unclustered;
      places.push_back({gpc, apart ? gpcs + sm / 2 : gpc, apart, sm / 2 % gpu.chip.cpcs});
    }
  }
  return places;
}

GpuConfig share_of(const GpuConfig& gpu, const LaunchHeader& launch) {
  const uint32_t sms = launch.sms;
  GpuConfig share = gpu;
  if (sms == 0 || sms >= static_cast<uint32_t>(gpu.chip.sms)) return share;
  share.chip.sms.set(std::to_string(sms));
  const uint32_t gpcs = launch.shape.blocks_per_cluster() > kGreenContextSmsPerGpc
                            ? divide_up<uint32_t>(sms * gpu.chip.gpcs, gpu.chip.sms)
                            : std::min<uint32_t>(divide_up(sms, kGreenContextSmsPerGpc), gpu.chip.gpcs);
  share.chip.gpcs.set(std::to_string(gpcs));
  share.chip.gpc_sms.set("[]");
  share.chip.unclustered_sms.set("0");
  return share;
}

Occupancy compute_occupancy(const GpuConfig& gpu, const LaunchShape& shape) {
  const uint32_t warps = shape.warps_per_block();
  const uint32_t warp_registers = round_up(std::max(shape.registers, 1U), kRegisterGranule) * kWarpLanes;
  const uint32_t shared = round_up<uint32_t>(shape.shared_bytes() + gpu.l1.reserved_shared, kSharedGranule);
  const uint32_t most_shared = largest_carveout(gpu.l1);
  const uint32_t shared_offered =
      shape.shared_carveout_percent
          ? smallest_carveout(gpu.l1, std::max(shared, most_shared / 100 * *shape.shared_carveout_percent))
          : most_shared;

  struct Limit {
    std::string_view name;
    uint32_t blocks, needed, available;
    const char* key;
  };
  const auto available = [](int value) { return static_cast<uint32_t>(value); };
  const Limit limits[] = {
      {"warps", gpu.sm.warps / warps, warps, available(gpu.sm.warps), "sm.warps"},
      {"registers", gpu.sm.registers / kSubCores / warp_registers * kSubCores / warps,
       round_up<uint32_t>(warps, kSubCores) * warp_registers, available(gpu.sm.registers), "sm.registers"},
      {"shared memory", shared == 0 ? UINT32_MAX : shared_offered / shared, shared, most_shared, "l1.carveouts"},
      {"blocks", available(gpu.sm.blocks), 1, available(gpu.sm.blocks), "sm.blocks"},
  };
  const Limit& tightest = *std::min_element(std::begin(limits), std::end(limits),
                                            [](const Limit& a, const Limit& b) { return a.blocks < b.blocks; });
  if (tightest.blocks == 0) {
    throw InputError("the kernel does not fit this GPU: one block needs {} {}, and an SM has {} ({})", tightest.needed,
                     tightest.name == "shared memory" ? "bytes of shared memory" : tightest.name, tightest.available,
                     tightest.key);
  }

  Occupancy occupancy = {
      tightest.blocks, tightest.name,
      shape.shared_carveout_percent ? shared_offered : default_carveout(gpu, shape, shared * tightest.blocks),
      count_resident_clusters(gpu, shape.blocks_per_cluster(), tightest.blocks)};
  occupancy.blocks_by_threads = std::min(limits[0].blocks, limits[1].blocks);
  occupancy.blocks_by_slots = std::min(limits[3].blocks, shared == 0 ? UINT32_MAX : occupancy.carveout_bytes / shared);
  occupancy.block_registers = warps * warp_registers;
  occupancy.block_shared_bytes = shared;
  if (occupancy.resident_clusters == 0) {
    throw InputError(
        "the kernel does not fit this GPU: no GPC has the {} SMs that one cluster needs (chip.sms, chip.gpcs)",
        shape.blocks_per_cluster());
  }
  if (shape.cooperative && occupancy.resident_clusters < shape.clusters()) {
    throw InputError(
        "the kernel does not fit this GPU: a cooperative grid's {} blocks must all be resident, but {} SMs hold only "
        "{}, "
        "so its grid-wide wait could never end",
        shape.grid.count(), *gpu.chip.sms, occupancy.resident_clusters * shape.blocks_per_cluster());
  }
  return occupancy;
}

}  // namespace warpglass
