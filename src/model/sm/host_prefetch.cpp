// Since its last window, the other units have pushed an SM out of the host's cache. Each step here starts the misses
// whose addresses the step before has brought in.
#include <utility>

#include "model/sm/issue/sub_core.h"
#include "model/sm/sm.h"

namespace warpglass {

namespace {

// A guess, from the first.
bool is_for_l1(std::span<const Message> arrivals) {
  return !arrivals.empty() && (arrivals[0].kind == MessageKind::data || arrivals[0].kind == MessageKind::write_done);
}

}  // namespace

void WarpSet::prefetch_members() const { prefetch_on_host(&exited, &warps_); }

void WarpSet::prefetch_warp(WarpId id) const {
  const Warp& warp = warps_[id];
  prefetch_on_host<true>(&warp);
  prefetch_on_host<true>(&warp.ready_at);
  prefetch_on_host<true>(&warp.scoreboard_ready);
}

void LoadStoreUnit::prefetch_members() const {
  results.prefetch_members();
  l1.prefetch_members();
  prefetch_on_host(&context_, &queues_);
  for (const SubCoreQueue& queue : queues_) prefetch_on_host<true>(&queue.count);
}

void Sm::begin_prefetch(std::span<const Message> arrivals, Cycle end) {
  prefetch_on_host(&context_, &warps_by_pipe_);
  prefetch_on_host<true>(&warps_by_pipe_[static_cast<int>(Pipe::global_queue)]);
  prefetch_on_host<true>(&warps_.ready);
  warps_.wheel.prefetch(end - context_.machine.lookahead(), end);
  if (is_for_l1(arrivals)) load_store_.l1.prefetch_members();
}

void Sm::finish_prefetch(std::span<const Message> arrivals, Cycle end) {
  prefetched_warps_ = warps_.ready | (next_ < end ? warps_.wheel.waking_between(next_, end) : 0);
  if (*prefetched_warps_ != 0) {
    for_each_bit(*prefetched_warps_, [&](int id) { warps_.prefetch_warp(id); });
    prefetch_on_host(&counters[Counter::stall_barrier], &counters[Counter::stall_wait] + 1);
    prefetch_on_host(sub_cores_.data(), sub_cores_.data() + kSubCores);
    prefetch_on_host(&warps_by_pipe_, &warps_);
    warps_.prefetch_members();
  }
  if ((*prefetched_warps_ & (warps_by_pipe_[static_cast<int>(Pipe::shared_queue)] |
                             warps_by_pipe_[static_cast<int>(Pipe::global_queue)])) != 0)
    load_store_.prefetch_members();
  load_store_.l1.prefetch_misses(arrivals);
}

void Sm::prefetch_last(std::span<const Message> arrivals, Cycle end) {
  if (!prefetched_warps_) finish_prefetch(arrivals, end);
  for_each_bit(*std::exchange(prefetched_warps_, std::nullopt), [&](int id) { warps_[id].reader.prefetch(); });
  if (is_for_l1(arrivals)) load_store_.l1.prefetch_waiters(arrivals);
}

}  // namespace warpglass
