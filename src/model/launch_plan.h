#pragma once

#include <array>

#include "gpu/occupancy.h"
#include "model/engine/message.h"
#include "model/sm/timed_program.h"
#include "trace/trace_reader.h"

namespace warpglass {

inline constexpr int kMostBlocksPerSm = 64;
inline constexpr int kMostBlocksPerCluster = 16;

// A launch, prepared for the model.
struct LaunchPlan {
  const TraceFile& trace;
  Occupancy occupancy;
  TimedProgram program;

  const LaunchShape& shape() const { return trace.info().header.shape; }
};

struct BlockSeat {
  UnitId sm = 0;
  uint16_t slot = 0;
};

// What an SM is to run in one of its slots. The block scheduler fills it in before it sends start_block, and
// leaves it alone until the whole cluster is done.
struct BlockAssignment {
  const LaunchPlan* launch = nullptr;
  uint64_t cluster = 0;
  uint32_t rank = 0;
  std::array<BlockSeat, kMostBlocksPerCluster> seats;  // by rank
};

}  // namespace warpglass
