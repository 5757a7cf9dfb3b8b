#pragma once

#include "model/sm/synchronisation/mbarriers.h"

namespace warpglass {

// An SM's bulk-copy engine. It takes commands in order, turns each into line requests that pass L1 by, and completes
// a load's bytes on its mbarrier. A multicast load is read once, and handed on to the other blocks as it arrives.
class TmaEngine {
 public:
  // In the tag of a write, so that its acknowledgement comes here.
  static constexpr uint32_t kTagBit = 1U << 31;

  TmaEngine(SmContext& context, WarpSet& warps, Mbarriers& mbarriers);

  void issue(WarpId id, const TimedInstruction& instruction, Payload payload);
  // Closes a group of stores: the instruction's scoreboard falls when they have left the SM.
  void commit(WarpId id, const TimedInstruction& instruction);

  // Each launch fetches its tensor maps anew.
  void forget_maps();
  void prefetch_map() { prefetches_.push(context_.now); }

  void send_requests();
  void timer_ran_out();
  void receive_data(const Message& data);
  void write_done();

  void keep(StateArchive& archive);

 private:
  struct Command {
    BulkTransfer transfer;
    PendingResult commit;  // set for a commit, which has no transfer
    Cycle issued_at = 0;
    Cycle ready_at = 0;
    uint32_t row_groups = 0;  // not yet sent
    uint32_t unanswered = 0;
    uint32_t unforwarded_bytes = 0;
    uint32_t bytes_left = 0;
    WarpId warp = 0;
    bool sent = false;
    bool runs_ahead = false;  // a RunAhead completes its bytes
  };

  Cycle map_ready_at(Address map);
  void run_ahead(Command& command, Cycle earliest);
  void send_line(uint32_t id);
  void finish_sending(uint32_t id);
  void deliver(Command& command, uint32_t bytes, Cycle time, bool is_last);
  void finish(uint32_t id, Cycle time);

  SmContext& context_;
  WarpSet& warps_;
  Mbarriers& mbarriers_;
  const TmaConfig& config_;
  const Ticks line_time_;
  Pool<Command> commands_;
  Queue<uint32_t> order_;
  Queue<BulkRows> rows_;
  uint32_t sent_of_row_ = 0;
  Port intake_;
  Port requests_;
  uint32_t in_flight_ = 0;

  Cycle last_sent_ = 0;
  bool timer_set_ = false;
  std::vector<std::pair<Address, Cycle>> known_maps_;
  Queue<Cycle> prefetches_;
};

}  // namespace warpglass
