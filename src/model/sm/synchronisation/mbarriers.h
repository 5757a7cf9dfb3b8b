#pragma once

#include "model/sm/issue/warp_set.h"

namespace warpglass {

// The mbarriers of an SM's blocks. A check that the trace says succeeded sleeps until its phase has ended here.
class Mbarriers {
 public:
  Mbarriers(SmContext& context, WarpSet& warps);

  void start_block(uint8_t block) { barriers_[block].clear(); }

  // A SYNCS instruction.
  void execute(WarpId id, const TimedInstruction& instruction, Payload payload);

  // Any event but a wait, taking effect at `time`. One for another block of the cluster is sent there.
  void apply(uint8_t block, const MbarrierEvent& event, Cycle time);
  // Those that come next in the payload.
  void apply_all(uint8_t block, Payload& payload, Cycle time);
  void complete_bytes(uint8_t block, uint32_t cluster_address, uint32_t bytes, Cycle time);

  void receive(const Message& update);

  std::string describe_waits(WarpId id) const;

  void keep(StateArchive& archive);

 private:
  struct Sleeper {
    PendingResult result;
    MbarrierEvent wait;
  };

  struct Barrier {
    uint32_t offset = 0;
    bool initialised = false;
    uint32_t phase_bit = 0;
    uint32_t phases_ended = 0;
    int64_t expected = 0;
    int64_t pending = 0;
    int64_t bytes = 0;
    Cycle last_update = 0;
    Cycle phase_ended_at = 0;
    std::vector<Sleeper> sleepers;

    bool satisfies(const MbarrierEvent& wait) const {
      return wait.action == MbarrierAction::wait ? phases_ended >= wait.count
                                                 : initialised && phase_bit != (wait.count & 1);
    }
  };

  Barrier& find(uint8_t block, uint32_t address);
  void update(Barrier& barrier, const MbarrierEvent& event, Cycle time);

  SmContext& context_;
  WarpSet& warps_;
  const Cycle latency_;
  const Cycle wake_latency_;
  Port port_;
  std::vector<std::vector<Barrier>> barriers_;  // by block slot
};

}  // namespace warpglass
