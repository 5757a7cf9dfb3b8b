#include "base/launch_shape.h"

#include "base/error.h"
#include "base/limits.h"

namespace warpglass {

Dim3 LaunchShape::grid_in_clusters() const {
  const Dim3 size = cluster_size();
  return {grid.x / size.x, grid.y / size.y, grid.z / size.z};
}

uint64_t LaunchShape::block_index(uint64_t cluster_index, uint32_t rank) const {
  if (!cluster) return cluster_index;
  const Dim3 origin = grid_in_clusters().position_of(cluster_index);
  const Dim3 inner = cluster->position_of(rank);
  return grid.index_of(
      {origin.x * cluster->x + inner.x, origin.y * cluster->y + inner.y, origin.z * cluster->z + inner.z});
}

void LaunchShape::validate(const std::string& source) const {
  const auto require_within = [&](const char* what, Dim3 size, Dim3 most, uint64_t most_in_all) {
    if (size.x == 0 || size.y == 0 || size.z == 0)
      throw InputError("{}: the {} {} is empty", source, what, to_string(size));
    if (size.x > most.x || size.y > most.y || size.z > most.z || size.count() > most_in_all) {
      throw InputError("{}: the {} {} is too large (at most {}, and {} in all)", source, what, to_string(size),
                       to_string(most), most_in_all);
    }
  };
  require_within("grid", grid, {0x7fffffff, 65535, 65535}, kMostGridBlocks);
  require_within("block", block, {1024, 1024, 64}, 1024);
  const Dim3 size = cluster_size();
  require_within("cluster", size, {16, 16, 16}, 16);
  if (grid.x % size.x != 0 || grid.y % size.y != 0 || grid.z % size.z != 0) {
    throw InputError("{}: the cluster {} does not divide the grid {}", source, to_string(size), to_string(grid));
  }
  if (registers > 255) throw InputError("{}: {} registers a thread; the most is 255", source, registers);
  if (local_bytes > 512 * 1024)
    throw InputError("{}: {} local bytes a thread; the most is 512 KiB", source, local_bytes);
  if (uint64_t{static_shared_bytes} + dynamic_shared_bytes >= (1 << 24) - 1024) {
    throw InputError("{}: shared memory is past the 16 MiB that an address can name", source);
  }
  if (shared_carveout_percent > 100U) throw InputError("{}: the shared-memory carve-out is over 100%", source);
}

std::string to_string(Dim3 dimensions) { return fmt::format("({},{},{})", dimensions.x, dimensions.y, dimensions.z); }

}  // namespace warpglass
