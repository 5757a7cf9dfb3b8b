#pragma once

#include "model/sm/asynchronous/wgmma_unit.h"
#include "model/sm/load_store/l1_cache.h"
#include "model/sm/load_store/remote_shared.h"
#include "model/sm/load_store/shared_banks.h"

namespace warpglass {

// The pipeline that an SM's sub-cores share for memory accesses and shuffles. It is in order, so an instruction's
// place in it is known at issue; only what goes to L2 or another SM ends at a time that is not.
class LoadStoreUnit {
 public:
  LoadStoreUnit(SmContext& context, WarpSet& warps, Mbarriers& mbarriers, SubCorePipes& pipes, const WgmmaUnit& wgmma,
                uint32_t carveout_bytes);

  void access(WarpId id, const TimedInstruction& instruction, Payload payload);
  void shuffle(WarpId id, const TimedInstruction& instruction);
  // LDGDEPBAR and ARRIVES, which follow the warp's asynchronous copies.
  void follow_copies(WarpId id, const TimedInstruction& instruction, Payload payload);

  // Only warms the host's cache.
  void prefetch_members() const;

  OrderedResults results;
  L1Cache l1;
  RemoteShared remote;

  void keep(StateArchive& archive);

 private:
  struct SubCoreQueue {
    std::array<Cycle, 64> departures = {};
    uint32_t count = 0;
    Cycle operands_read = 0;
  };

  Cycle enter(WarpId id, const TimedInstruction& instruction, uint32_t cycles, bool needs_data_array = true);
  void wait_for_port(WarpId id, Ticks time);
  uint32_t pass_copy(WarpId id, const TimedInstruction& instruction, const Access& source, Payload& rest,
                     uint32_t tag_cycles);
  // A copy that L1 does not keep needs only the tags, which a WGMMA leaves free.
  bool passes_wgmma(const TimedInstruction& instruction) const {
    return instruction.action == Action::async_copy && instruction.bypasses_l1 && wgmma_.is_running();
  }
  void count_wavefronts(const TimedInstruction& instruction, SharedBanks::Cost cost);
  void access_shared(WarpId id, const TimedInstruction& instruction, const Access& access);
  void access_remote(WarpId id, const TimedInstruction& instruction, const Access& access, Payload& rest);
  void access_cached(WarpId id, const TimedInstruction& instruction, const Access& access, Payload& rest);
  void read_lines(const TimedInstruction& instruction, Space space, uint32_t entry, Cycle start);
  void write_lines(WarpId id, const TimedInstruction& instruction, Space space, Cycle start);
  void change_lines(WarpId id, const TimedInstruction& instruction, const Access& access, uint32_t entry, Cycle start);
  void meet_through_memory(WarpId id, const TimedInstruction& instruction, const Access& access, Payload& rest,
                           uint32_t entry, Cycle start);

  SmContext& context_;
  WarpSet& warps_;
  Mbarriers& mbarriers_;
  SubCorePipes& pipes_;
  const WgmmaUnit& wgmma_;
  const Cycle shared_latency_;
  const Cycle hit_latency_;
  const Cycle wavefront_interval_;
  const uint32_t queue_depth_;
  const uint32_t tags_per_cycle_;
  const bool caches_global_;
  const Ticks scattered_copy_time_, empty_access_time_, load_fill_time_;
  std::array<SubCoreQueue, kSubCores> queues_;
  SharedBanks banks_;
};

}  // namespace warpglass
