#pragma once

#include <optional>
#include <string>

#include "base/units.h"

namespace warpglass {

// What a launch asks of the GPU: everything that decides how many blocks fit where.
struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  bool cooperative = false;
  uint32_t registers = 0;    // per thread
  uint32_t local_bytes = 0;  // per thread
  uint32_t static_shared_bytes = 0;
  uint32_t dynamic_shared_bytes = 0;
  std::optional<uint32_t> shared_carveout_percent;

  uint32_t warps_per_block() const { return divide_up<uint32_t>(block.count(), kWarpLanes); }
  uint32_t shared_bytes() const { return static_shared_bytes + dynamic_shared_bytes; }
  Dim3 cluster_size() const { return cluster.value_or(Dim3{}); }
  uint32_t blocks_per_cluster() const { return cluster_size().count(); }
  Dim3 grid_in_clusters() const;
  uint64_t clusters() const { return grid.count() / blocks_per_cluster(); }

  // The linear index in the grid of the block that has `rank` in the given cluster.
  uint64_t block_index(uint64_t cluster_index, uint32_t rank) const;

  // Throws InputError, starting with `source`, for a shape that CUDA would not launch.
  void validate(const std::string& source) const;

  bool operator==(const LaunchShape&) const = default;
};

std::string to_string(Dim3 dimensions);

}  // namespace warpglass
