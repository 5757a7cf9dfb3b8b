#pragma once

#include <string_view>
#include <vector>

#include "base/launch_header.h"
#include "gpu/gpu_config.h"

namespace warpglass {

inline constexpr int kSubCores = 4;

struct SmPlace {
  int gpc = 0;
  // The SMs of one group may share a cluster.
  int cluster_group = 0;
  bool is_unclustered = false;  // it joins no cluster larger than two
  int cpc = 0;                  // within its GPC
};

// By SM, GPC after GPC.
std::vector<SmPlace> place_sms(const GpuConfig& gpu);

struct Occupancy {
  uint32_t blocks_per_sm = 0;
  std::string_view limit;          // what stops there being more: "warps", "registers", "shared memory" or "blocks"
  uint32_t carveout_bytes = 0;     // of an SM's L1 that becomes shared memory
  uint32_t resident_clusters = 0;  // on the whole GPU; without clusters, blocks
  // The two halves of blocks_per_sm: what warps and registers allow, and what the carve-out and block slots do.
  uint32_t blocks_by_threads = 0;
  uint32_t blocks_by_slots = 0;
  // What one block takes of an SM.
  uint32_t block_registers = 0;
  uint32_t block_shared_bytes = 0;
};

// The SMs that a green context takes from each GPC in turn. For larger clusters, a program must have asked the driver
// for whole GPCs.
inline constexpr uint32_t kGreenContextSmsPerGpc = 8;

// The GPU as the launch's green context sees it. With none, or one of more SMs than there are, that is the whole.
GpuConfig share_of(const GpuConfig& gpu, const LaunchHeader& launch);

// Throws InputError, with the reason, for a launch that cannot run on this GPU.
Occupancy compute_occupancy(const GpuConfig& gpu, const LaunchShape& shape);

}  // namespace warpglass
