#include "model/memory/reply_crossbar.h"

namespace warpglass {
namespace {

// Blocked slices take turns in rounds of this many cycles. An exact order of their replies would cost a heap.
constexpr Cycle kRoundCycles = 10;

Cycle asked_at(const Message& reply) { return reply.time - reply.amount; }
constexpr auto kIsYounger = [](const Message& a, const Message& b) { return asked_at(a) > asked_at(b); };

}  // namespace

ReplyCrossbar::ReplyCrossbar(const Machine& machine, int partition)
    : Unit(machine.reply_crossbar(partition)),
      machine_(machine),
      first_slice_(machine.slice_unit(partition * machine.slices_per_partition)),
      buffers_(machine.gpu.crossbar.reply_buffers),
      backlogs_(machine.slices_per_partition),
      senders_(machine.slices_per_partition),
      buffers_free_at_(senders_.size() * buffers_),
      gpc_ports_(machine.gpcs) {}

Cycle ReplyCrossbar::run(std::span<const Message> arrivals, Cycle end) {
  for (const Message& reply : arrivals) {
    if (next_round_ <= reply.time) run_rounds(reply.time + 1);
    receive(reply);
  }
  run_rounds(end);
  return next_round_;
}

inline bool ReplyCrossbar::can_send(uint32_t slice, Cycle now) const {
  return senders_[slice].next_send < to_ticks(now + kRoundCycles);
}

[[gnu::always_inline]] inline void ReplyCrossbar::forward(uint32_t slice, const Message& reply, Cycle now) {
  const UncoreCosts& costs = machine_.costs;
  Sender& sender = senders_[slice];
  const uint32_t sectors = sector_count(reply.sectors);
  const Ticks sent = std::max(sender.next_send, to_ticks(now));
  Port& port = gpc_ports_[reply.origin - machine_.gpc_unit(0)];
  const Cycle passed = std::max(port.take(now, costs.gpc_read_sector * sectors), whole_cycles_in(sent));

  const std::span<Cycle> ring(&buffers_free_at_[size_t{slice} * buffers_], buffers_);
  ring[sender.next_buffer] = passed;
  sender.next_buffer = sender.next_buffer + 1 == buffers_ ? 0 : sender.next_buffer + 1;
  sender.next_send = std::max(sent + costs.slice_sector * sectors, to_ticks(ring[sender.next_buffer]));

  const uint16_t wait = std::min<Cycle>(whole_cycles_in(sent) - asked_at(reply), kUnknownQueue - 1);
  charge(reply.node);
  send(reply.origin, passed + costs.from_reply_crossbar,
       {.address = reply.address,
        .tag = reply.tag,
        .amount = reply.kind == MessageKind::hit_reply ? wait : kUnknownQueue,
        .kind = MessageKind::data,
        .sectors = reply.sectors});
}

inline void ReplyCrossbar::receive(const Message& reply) {
  const uint32_t slice = reply.source - first_slice_;
  Backlog& backlog = backlogs_[slice];
  if (backlog.empty()) {
    if (can_send(slice, reply.time)) return forward(slice, reply, reply.time);
    blocked_.push_back(slice);
    next_round_ = std::min(next_round_, reply.time + kRoundCycles);
  }
  if (reply.kind == MessageKind::hit_reply) return backlog.hits.push(reply);
  backlog.misses.push_back(reply);
  std::ranges::push_heap(backlog.misses, kIsYounger);
}

inline void ReplyCrossbar::send_backlog(uint32_t slice, Cycle now) {
  for (Backlog& backlog = backlogs_[slice]; !backlog.empty() && can_send(slice, now);) {
    auto& [hits, misses] = backlog;
    if (misses.empty() || (!hits.empty() && !kIsYounger(hits.front(), misses.front()))) {
      forward(slice, hits.pop(), now);
    } else {
      std::ranges::pop_heap(misses, kIsYounger);
      forward(slice, misses.back(), now);
      misses.pop_back();
    }
  }
}

void ReplyCrossbar::run_rounds(Cycle until) {
  while (next_round_ < until) {
    for (const uint32_t slice : blocked_) send_backlog(slice, next_round_);
    std::erase_if(blocked_, [&](uint32_t slice) { return backlogs_[slice].empty(); });
    next_round_ = blocked_.empty() ? kNever : next_round_ + kRoundCycles;
  }
}

void ReplyCrossbar::trim() {
  for (Backlog& backlog : backlogs_) {
    if (backlog.empty()) backlog = {};
  }
}

}  // namespace warpglass
