#pragma once

#include "model/sm/synchronisation/mbarriers.h"

namespace warpglass {

// Each warp's unfinished memory operations. Asynchronous copies end in the order of issue, and so do loads whose
// scoreboard the code counts; other loads as `l1.loads_end_in_order` says. A commit is an entry that waits for nothing.
class OrderedResults {
 public:
  struct Entry {
    PendingResult result;
    uint32_t unanswered = 0;
    Cycle done_at = 0;
    uint32_t next = kNoItem;
    uint32_t deferred = kNoItem;  // what happens when it ends
  };

  OrderedResults(SmContext& context, WarpSet& warps, Mbarriers& mbarriers)
      : context_(context), warps_(warps), mbarriers_(mbarriers) {}

  // The entry counts as one unanswered request, which the caller answers once it has made the others.
  uint32_t begin(WarpId id, const TimedInstruction& instruction);
  void prefetch(uint32_t entry) const { entries_.prefetch(entry); }
  void prefetch_members() const { prefetch_on_host(this, &orders_); }
  void expect(uint32_t entry) { ++entries_[entry].unanswered; }
  void answer(uint32_t entry, Cycle time);
  // For a RunAhead, which answers the entry, not before `earliest`. Returns another entry for its requests.
  uint32_t run_ahead(uint32_t entry, Cycle earliest);

  void trim() { entries_.trim(); }

  void update_mbarrier_at_end(uint32_t entry, const MbarrierEvent& event);
  void tell_spin_wait_monitor_at_end(uint32_t entry, Address word);
  // Its name in version 0.1.
  void tell_store_board_at_end(uint32_t entry, Address word) { tell_spin_wait_monitor_at_end(entry, word); }

 private:
  struct Deferred {
    MbarrierEvent event;
    Address word = 0;  // 0 for an event
    uint32_t next = kNoItem;
    uint32_t bytes_ahead = 0;  // if not 0, it is neither: data has come for a RunAhead
  };

  struct Order {
    uint32_t first = kNoItem;
    uint32_t last = kNoItem;
    Cycle last_done = 0;
  };

  Order* order_of(WarpId id, const TimedInstruction& instruction);
  void end(uint32_t entry, Cycle time);
  void run_deferred(const Entry& entry, Cycle time);

  SmContext& context_;
  WarpSet& warps_;
  Mbarriers& mbarriers_;
  Pool<Entry> entries_;
  Pool<Deferred> deferred_;
  std::array<std::array<Order, 2>, kWarpSlots> orders_;
};

}  // namespace warpglass
