#include "model/sm/load_store/ordered_results.h"

#include <utility>

#include "model/sm/instrumentation/run_ahead.h"

namespace warpglass {
namespace {

// It has no scoreboard, and ends in no order.
constexpr TimedInstruction kUnawaitedLoad;

}  // namespace

OrderedResults::Order* OrderedResults::order_of(WarpId id, const TimedInstruction& instruction) {
  if (instruction.action == Action::async_copy || instruction.action == Action::async_commit ||
      instruction.action == Action::async_copy_arrive) {
    return &orders_[id][1];
  }
  if (&instruction == &kUnawaitedLoad) return nullptr;
  const bool is_counted = (warps_[id].counted_mask >> instruction.write_scoreboard & 1) != 0;
  return is_counted || context_.gpu.l1.loads_end_in_order ? orders_[id].data() : nullptr;
}

uint32_t OrderedResults::begin(WarpId id, const TimedInstruction& instruction) {
  const uint32_t entry = entries_.add({warps_.open(id, instruction), 1});
  if (Order* const order = order_of(id, instruction)) {
    (order->first == kNoItem ? order->first : entries_[order->last].next) = entry;
    order->last = entry;
  }
  return entry;
}

void OrderedResults::answer(uint32_t entry, Cycle time) {
  Entry& answered = entries_[entry];
  answered.done_at = std::max(answered.done_at, time);
  if (--answered.unanswered != 0) return;
  Order* const order = order_of(answered.result.warp, *answered.result.instruction);
  if (order == nullptr) return end(entry, answered.done_at);
  while (order->first != kNoItem && entries_[order->first].unanswered == 0) {
    const uint32_t oldest = std::exchange(order->first, entries_[order->first].next);
    order->last_done = std::max(order->last_done, entries_[oldest].done_at);
    end(oldest, order->last_done);
  }
}

uint32_t OrderedResults::run_ahead(uint32_t entry, Cycle earliest) {
  const auto [instruction, id] = entries_[entry].result;
  const uint32_t bytes = kWarpLanes * std::max<uint32_t>(instruction->access_bytes, 4);
  const uint32_t requests = begin(id, kUnawaitedLoad);
  entries_[requests].deferred = deferred_.add({.bytes_ahead = bytes});
  entries_[entry].done_at = earliest;
  context_.tenant->run_ahead->of_warp(id, warps_.block_of(id)).issued(bytes, context_.now, [this, entry](Cycle time) {
    answer(entry, time);
  });
  return requests;
}

void OrderedResults::end(uint32_t entry, Cycle time) {
  const Entry ended = entries_.remove(entry);
  if (ended.deferred != kNoItem) run_deferred(ended, time);
  warps_.resolve(ended.result, time);
}

void OrderedResults::update_mbarrier_at_end(uint32_t entry, const MbarrierEvent& event) {
  const uint32_t added = deferred_.add({.event = event});
  uint32_t* link = &entries_[entry].deferred;
  while (*link != kNoItem) link = &deferred_[*link].next;
  *link = added;
}

void OrderedResults::tell_spin_wait_monitor_at_end(uint32_t entry, Address word) {
  entries_[entry].deferred = deferred_.add({.word = word, .next = entries_[entry].deferred});
}

void OrderedResults::run_deferred(const Entry& entry, Cycle time) {
  for (uint32_t id = entry.deferred; id != kNoItem;) {
    const Deferred action = deferred_.remove(id);
    if (action.bytes_ahead != 0) {
      const WarpId warp = entry.result.warp;
      context_.tenant->run_ahead->of_warp(warp, warps_.block_of(warp)).arrived(action.bytes_ahead, time);
    } else if (action.word == 0) {
      mbarriers_.apply(warps_[entry.result.warp].block, action.event, time);
    } else {
      context_.unit.send(context_.machine.spin_wait_monitor(), context_.now + context_.link_latency,
                         {.address = carrying(action.word), .kind = MessageKind::store_seen});
    }
    id = action.next;
  }
}

}  // namespace warpglass
