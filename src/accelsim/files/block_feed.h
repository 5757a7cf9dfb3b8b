#pragma once

#include <vector>

#include "accelsim/files/record_sink.h"
#include "base/launch_shape.h"

namespace warpglass::accelsim {

// Keeps RecordSink's promise for a reader: rejects blocks and warps that are repeated or outside the launch, and adds
// the warps that a file leaves out.
class BlockFeed {
 public:
  BlockFeed(const LaunchShape& shape, RecordSink& sink);

  void begin_block(const BlockPlace& place);
  void begin_warp(uint32_t warp);
  void add(std::string_view record) { sink_.add(record); }
  void end_block();
  // Throws LineError if there was no block.
  void finish() const;

 private:
  void end_warps_before(uint32_t warp);

  const LaunchShape& shape_;
  RecordSink& sink_;
  std::vector<bool> seen_;
  uint32_t ended_warps_ = 0;
  uint32_t begun_warps_ = 0;
};

// Both throw LineError.
void require_in_grid(Dim3 block, const LaunchShape& shape);
void require_in_block(uint32_t warp, const LaunchShape& shape);

}  // namespace warpglass::accelsim
