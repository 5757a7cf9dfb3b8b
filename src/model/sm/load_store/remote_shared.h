#pragma once

#include "model/sm/load_store/l1_cache.h"

namespace warpglass {

// Accesses to the shared memory of other blocks of a cluster. Requests and replies leave an SM on one narrow link.
class RemoteShared {
 public:
  RemoteShared(SmContext& context, OrderedResults& results, L1Cache& l1);

  // Returns when the last request has left. `entry` is answered by each target.
  Cycle request(WarpId id, const Block& from, const Access& access, const TimedInstruction& instruction, uint32_t entry,
                Cycle time);

  void serve(const Message& request);
  void receive_reply(const Message& reply);

  void keep(StateArchive& archive);

 private:
  SmContext& context_;
  OrderedResults& results_;
  L1Cache& l1_;
  const Ticks packet_time_;
  Port out_;
};

}  // namespace warpglass
