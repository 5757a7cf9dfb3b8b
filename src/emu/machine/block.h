#pragma once

#include <unordered_map>

#include "emu/machine/warp.h"
#include "emu/memory/shared_memory.h"
#include "trace/trace_writer.h"

namespace warpglass::emu {

class Block {
 public:
  static constexpr uint32_t kBarriers = 16;
  static constexpr uint32_t kWarpgroupWarps = 4;

  struct Warpgroup {
    CountingBarrier arrivals;
    CountingBarrier wgmma;
  };

  Warpgroup& warpgroup_of(const Warp& warp) { return warpgroups[warp.index / kWarpgroupWarps]; }

  uint64_t index = 0;  // in the grid
  Dim3 position;
  uint32_t rank = 0;
  uint32_t sm = 0;
  std::span<Warp> warps;
  uint32_t live_warps = 0;
  uint64_t exited_at = 0;  // on the virtual clock, of its last warp so far
  SharedMemory shared;
  std::array<BlockBarrier, kBarriers> barriers;
  std::vector<Warpgroup> warpgroups;
  std::unordered_map<uint32_t, Mbarrier> mbarriers;  // by offset
  BlockRecorder recorder;
};

}  // namespace warpglass::emu
