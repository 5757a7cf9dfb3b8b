#include "accelsim/files/block_feed.h"

#include "accelsim/files/fields.h"

namespace warpglass::accelsim {

void require_in_grid(Dim3 block, const LaunchShape& shape) {
  if (block.x >= shape.grid.x || block.y >= shape.grid.y || block.z >= shape.grid.z)
    throw LineError("block {} lies outside the grid {}", to_string(block), to_string(shape.grid));
}

void require_in_block(uint32_t warp, const LaunchShape& shape) {
  if (warp >= shape.warps_per_block())
    throw LineError("a block of {} threads has no warp {}", shape.block.count(), warp);
}

BlockFeed::BlockFeed(const LaunchShape& shape, RecordSink& sink) : shape_(shape), sink_(sink) {}

void BlockFeed::begin_block(const BlockPlace& place) {
  require_in_grid(place.block, shape_);
  seen_.resize(shape_.grid.count());
  auto seen = seen_[shape_.grid.index_of(place.block)];
  if (seen) throw LineError("block {} appears twice", to_string(place.block));
  seen = true;
  ended_warps_ = begun_warps_ = 0;
  sink_.begin_block(place);
}

void BlockFeed::begin_warp(uint32_t warp) {
  require_in_block(warp, shape_);
  if (warp < begun_warps_) throw LineError("warp {} comes after warp {}", warp, begun_warps_ - 1);
  end_warps_before(warp);
  begun_warps_ = warp + 1;
}

void BlockFeed::end_block() {
  end_warps_before(shape_.warps_per_block());
  sink_.end_block();
}

void BlockFeed::finish() const {
  if (seen_.empty()) throw LineError("the file ends before its first block");
}

void BlockFeed::end_warps_before(uint32_t warp) {
  for (; ended_warps_ < warp; ++ended_warps_) sink_.end_warp();
}

}  // namespace warpglass::accelsim
