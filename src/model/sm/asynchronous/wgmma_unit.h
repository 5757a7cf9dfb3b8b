#pragma once

#include "model/sm/issue/pipes.h"
#include "model/sm/issue/warp_set.h"

namespace warpglass {

// The four tensor cores of an SM working as one. A WGMMA starts when all four warps of its group have issued it, and
// lasts as long as its arithmetic or its reads of shared memory, which go before loads and stores but not before
// arriving data.
class WgmmaUnit {
 public:
  WgmmaUnit(SmContext& context, WarpSet& warps, SubCorePipes& pipes);

  void issue(WarpId id, const TimedInstruction& instruction);
  // Its timer has run out.
  void finish_running();
  void warp_exited(WarpId id);

  // Those that have issued a WGMMA which the rest of their group has not.
  WarpMask warps_ahead() const { return ahead_; }
  bool is_running() const { return !operations_.empty(); }
  uint64_t busy_cycles() const { return busy_cycles_; }

  void keep(StateArchive& archive);

 private:
  struct Operation {
    const TimedInstruction* instruction;
    std::array<WarpId, 4> warps;
    uint8_t warp_count;
  };

  void gather(uint8_t block, uint32_t group);
  void start_next();

  SmContext& context_;
  WarpSet& warps_;
  SubCorePipes& pipes_;
  const uint32_t queue_depth_;
  std::array<Queue<const TimedInstruction*>, kWarpSlots> issued_;  // and waiting for the rest of the group
  Queue<Operation> operations_;                                    // the first is running
  std::array<uint32_t, kSubCores> queued_ = {};
  WarpMask ahead_ = 0;
  Cycle started_ = 0;
  Ticks fills_at_start_ = {};
  uint64_t busy_cycles_ = 0;
};

}  // namespace warpglass
