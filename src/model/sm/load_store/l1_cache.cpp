#include "model/sm/load_store/l1_cache.h"

#include <utility>

#include "model/hosting/cache_policies.h"
#include "model/hosting/sm_policies.h"

namespace warpglass {
namespace {

// In the tag of a read whose data has no place in L1 waiting for it.
constexpr uint32_t kNeedsNoLine = 1U << 30;

bool takes_line(MessageTag tag) { return (number_of(tag) & kNeedsNoLine) == 0; }
MessageTag miss_of(MessageTag tag) { return MessageTag(number_of(tag) & ~kNeedsNoLine); }

bool expects_data(MessageKind kind) { return kind == MessageKind::read || kind == MessageKind::atomic; }

uint32_t cache_bytes(const SmContext& context, uint32_t carveout_bytes) {
  return context.gpu.l1.size * 1024 - carveout_bytes;
}

SectoredCache tags_beside(const SmContext& context, uint32_t carveout_bytes) {
  SectoredCache tags(cache_bytes(context, carveout_bytes), context.gpu.l1.ways, context.machine.l1_replacement);
  if (context.machine.has_policy_objects)
    CachePolicies::install(tags, context.gpu, policy::Unit::sm, context.unit.id());
  if (tags.policies() != nullptr) tags.policies()->count_into(&context.unit.counters);
  return tags;
}

int lines_for_misses(const SmContext& context, uint32_t carveout_bytes) {
  const uint32_t lines = cache_bytes(context, carveout_bytes) / kLineBytes;
  return std::max(1, static_cast<int>(lines * context.gpu.l1.miss_share));
}

}  // namespace

L1Cache::L1Cache(SmContext& context, WarpSet& warps, OrderedResults& results, SubCorePipes& pipes,
                 uint32_t carveout_bytes)
    : context_(context),
      warps_(warps),
      results_(results),
      pipes_(pipes),
      fill_latency_(context.gpu.l1.hit_latency),
      copy_sector_time_(scaled(context.read_sector_time, 1 / context.gpu.crossbar.sm_copy_efficiency)),
      miss_fill_time_(ticks_in(context.gpu.l1.miss_fill_cycles)),
      port_backlog_(context.gpu.l1.port_backlog),
      most_waiting_(context.gpu.l1.waiting_requests),
      carveout_bytes_(carveout_bytes),
      tags_(tags_beside(context, carveout_bytes)),
      free_mshrs_(context.gpu.l1.reads_in_flight),
      free_lines_(lines_for_misses(context, carveout_bytes)),
      write_credits_(context.gpu.l1.writes_in_flight) {}

// Prefetches may still be on their way.
void L1Cache::set_carveout(uint32_t bytes) {
  if (carveout_bytes_ == bytes) return;
  tags_ = tags_beside(context_, bytes);
  mshrs_.forget_lines();
  free_lines_ += lines_for_misses(context_, bytes) - lines_for_misses(context_, std::exchange(carveout_bytes_, bytes));
}

// Prefetches go behind the access's own request.
template <class Use>
[[gnu::noinline]] auto L1Cache::use_by_policies(const LineAccess& access, bool is_store, Cycle time, const Use& use) {
  policy::Access seen = {{number_of(access.line)},
                         access.sectors,
                         is_store ? policy::AccessKind::store : policy::AccessKind::load,
                         context_.now,
                         context_.policies->requester};
  const auto result = use(look_up(tags_, set_of(access.line), seen).line);
  context_.count(Counter::l1_useful_prefetches, seen.hits_prefetched ? 1 : 0);
  context_.policies->accessed_l1(seen);
  if (CachePolicies* const policies = tags_.policies()) {
    for (const auto [line, sectors] : policies->prefetches_after(seen)) prefetch(line, sectors, time);
  }
  return result;
}

[[gnu::always_inline]] inline L1Cache::Hits L1Cache::read_line(SectoredCache::Line& line, const LineAccess& access,
                                                               uint32_t entry, Cycle time, uint16_t amount) {
  const Hits hits = {sector_count(access.sectors & line.present), sector_count(access.sectors & line.pending)};
  if (const SectorMask absent = access.sectors & ~line.present; absent != 0) {
    request({.address = access.line,
             .time = time,
             .tag = mshrs_.open(&line, access.line, absent),
             .amount = amount,
             .sectors = absent});
  }
  if ((access.sectors & line.pending) != 0) {
    results_.expect(entry);
    mshrs_.wait(line.fill, entry);
  }
  return hits;
}

L1Cache::Hits L1Cache::read(const LineAccess& access, uint32_t entry, Cycle time, uint16_t amount) {
  if (context_.policies != nullptr) [[unlikely]]
    return use_by_policies(access, false, time,
                           [&](SectoredCache::Line& line) { return read_line(line, access, entry, time, amount); });
  return read_line(tags_.access(set_of(access.line), access.line).line, access, entry, time, amount);
}

void L1Cache::prefetch(LineAddress line, SectorMask sectors, Cycle time) {
  const SectorMask absent = absent_from(tags_.find(set_of(line), line), sectors);
  Message message = {.address = line, .time = time, .sectors = absent};
  if (absent == 0 || !waiting_.empty() || !can_send(message)) return;
  policy::Access seen = {
      {number_of(line)}, sectors, policy::AccessKind::prefetch, context_.now, context_.policies->requester};
  message.tag = mshrs_.open(&look_up(tags_, set_of(line), seen).line, line, absent);
  send(message);
  context_.count(Counter::l1_prefetches, 1);
  context_.policies->accessed_l1(seen);
}

void L1Cache::read_through(const LineAccess& access, MessageKind kind, uint16_t passes, uint32_t entry, Cycle time,
                           bool needs_line) {
  const MessageTag tag = mshrs_.open(nullptr, access.line, access.sectors);
  results_.expect(entry);
  mshrs_.wait(tag, entry);
  request({.address = access.line,
           .time = time,
           .tag = needs_line ? tag : MessageTag(number_of(tag) | kNeedsNoLine),
           .amount = passes,
           .kind = kind,
           .sectors = access.sectors});
}

void L1Cache::write(const LineAccess& access, MessageKind kind, uint16_t amount, WarpId id, Cycle time) {
  ++unacknowledged_[id];
  warps_.begin_work(id);
  request({.address = access.line,
           .time = time,
           .tag = MessageTag(id),
           .amount = amount,
           .kind = kind,
           .sectors = access.sectors});
}

bool L1Cache::joins_last_store(const LineAccess& access, Cycle time) {
  if (access.line == last_store_.line && access.sectors == last_store_.sectors && time < last_store_.open_until)
    return true;
  last_store_ = {access.line, time + context_.gpu.l1.store_merge_window, access.sectors};
  return false;
}

uint32_t L1Cache::keep_sectors(const LineAccess& access) {
  const auto keep = [&](SectoredCache::Line& line) {
    return sector_count(std::exchange(line.present, line.present | access.sectors) & access.sectors);
  };
  if (context_.policies != nullptr) [[unlikely]]
    return use_by_policies(access, true, context_.now, keep);
  return keep(tags_.access(set_of(access.line), access.line).line);
}

inline bool L1Cache::can_send(const Message& message) const {
  const bool has_credit = !expects_data(message.kind)
                              ? write_credits_ > 0
                              : free_mshrs_ > 0 && (free_lines_ > 0 || !takes_line(message.tag));
  return has_credit && context_.out_port.free_at() <= std::max(context_.now, message.time) + port_backlog_;
}

[[gnu::always_inline]] inline void L1Cache::send(const Message& message) {
  const Cycle sent = context_.send_to_memory(message.time, message);
  if (expects_data(message.kind)) {
    --free_mshrs_;
    free_lines_ -= takes_line(message.tag) ? 1 : 0;
    return;
  }
  --write_credits_;
  Warp& writer = warps_[number_of(message.tag)];
  writer.stores_left_at = std::max(writer.stores_left_at, sent);
  warps_.end_work(number_of(message.tag));
}

[[gnu::always_inline]] inline void L1Cache::request(Message message) {
  if (waiting_.empty() && can_send(message)) return send(message);
  message.node = context_.unit.charged_node();
  waiting_.push(message);
  if (context_.policies != nullptr) [[unlikely]]
    context_.policies->waiting_requesters.push(context_.policies->requester);
  send_waiting();
}

void L1Cache::timer_ran_out() {
  timer_set_ = false;
  send_waiting();
}

void L1Cache::send_waiting() {
  while (!waiting_.empty() && can_send(waiting_.front())) {
    const ChargeScope charge(context_.unit, waiting_.front().node);
    SmPolicies* const policies = context_.policies;
    if (policies != nullptr) [[unlikely]]
      std::swap(policies->requester, policies->waiting_requesters.front());
    send(waiting_.pop());
    if (policies != nullptr) [[unlikely]]
      policies->requester = policies->waiting_requesters.pop();
  }
  if (!waiting_.empty() && !timer_set_ && context_.out_port.free_at() > context_.now + port_backlog_) {
    timer_set_ = true;
    context_.set_timer(context_.out_port.free_at() - port_backlog_ / 2, TimerKind::l1_send);
  }
  if (const bool full = waiting_.size() > most_waiting_; full != backed_up_) {
    backed_up_ = full;
    for (Pipes& pipes : pipes_)
      pipes[Pipe::global_queue] = full ? kNever : std::max(context_.now, pipes[Pipe::shared_queue]);
    if (!full) warps_.pipe_reopened();
  }
}

void L1Cache::prefetch_sets(std::span<const LineAccess> lines) const {
  for (const LineAccess& access : lines) tags_.prefetch(set_of(access.line));
}

void L1Cache::prefetch_misses(std::span<const Message> arrivals) const {
  for (const Message& data : arrivals) {
    if (data.kind == MessageKind::data) mshrs_.prefetch(miss_of(data.tag));
  }
}

void L1Cache::prefetch_waiters(std::span<const Message> arrivals) const {
  waiting_.prefetch();
  mshrs_.prefetch_free();
  for (const Message& data : arrivals) {
    if (data.kind == MessageKind::data) results_.prefetch(mshrs_.prefetch_line(miss_of(data.tag)));
  }
}

void L1Cache::receive_data(const Message& data) {
  if (takes_line(data.tag)) context_.data_array.take(context_.now, miss_fill_time_);
  const Ticks sector_time = takes_line(data.tag) ? context_.read_sector_time : copy_sector_time_;
  const Cycle usable = context_.receive(sector_time * sector_count(data.sectors)) + fill_latency_;
  mshrs_.close(miss_of(data.tag), [&](uint32_t entry) { results_.answer(entry, usable); });
  ++free_mshrs_;
  free_lines_ += takes_line(data.tag) ? 1 : 0;
  if (!waiting_.empty()) send_waiting();
}

void L1Cache::fence(WarpId id) {
  const SmConfig& config = context_.gpu.sm;
  const Cycle end = fences_.take(context_.now, to_ticks(config.gpu_fence_interval)) + config.gpu_fence_latency;
  if (unacknowledged_[id] == 0) return warps_.delay(warps_[id], end, Counter::stall_membar);
  fence_ends_at_[id] = end;
  warps_.hold(id, Counter::stall_membar);
}

void L1Cache::acknowledge(WarpId id) {
  if (--unacknowledged_[id] == 0 && fence_ends_at_[id] != 0)
    warps_.release(id, std::max(context_.now, std::exchange(fence_ends_at_[id], 0)));
}

void L1Cache::write_done(const Message& done) {
  acknowledge(number_of(done.tag));
  ++write_credits_;
  if (!waiting_.empty()) send_waiting();
}

}  // namespace warpglass
