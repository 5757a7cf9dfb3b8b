#pragma once

#include <array>

#include "gpu/occupancy.h"
#include "model/engine/message.h"
#include "model/sm/decode/timed_program.h"
#include "trace/trace_reader.h"

namespace warpglass {

inline constexpr int kMostBlocksPerSm = 64;
inline constexpr int kMostBlocksPerCluster = 16;

class RunAhead;
class Observer;

// A launch, prepared for the model.
struct LaunchPlan {
  const TraceFile& trace;
  Occupancy occupancy;
  TimedProgram program;
  uint64_t context = 0;                    // the green context; 0 for the whole GPU
  std::vector<bool> may_use_sm = {};       // empty for all
  std::vector<Observer*> observers = {};   // by SM, or none
  std::vector<RunAhead*> run_aheads = {};  // the same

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
  NodeId node = 0;
  Cycle parameters_in_l2 = 0;         // if not 0, they were not preloaded, and come from DRAM by then
  Cycle preload_start = 0;            // when the launch began to stream its code and parameters
  uint32_t carveout_bytes = 0;        // of the SM, which an earlier launch may have set
  bool awaits_prerequisites = false;  // release_block will follow
};

}  // namespace warpglass
