#include "model/sm/synchronisation/barriers.h"

#include <utility>

#include "model/sm/synchronisation/cluster_link.h"

namespace warpglass {
namespace {

uint32_t warpgroup_of(uint32_t number) { return 0xfU << number / 4 * 4; }

uint32_t fewest_of(const std::array<uint32_t, 32>& counts, uint32_t warps) {
  uint32_t fewest = UINT32_MAX;
  for_each_bit(warps, [&](int number) { fewest = std::min(fewest, counts[number]); });
  return fewest;
}

}  // namespace

Barriers::Barriers(SmContext& context, WarpSet& warps)
    : context_(context),
      warps_(warps),
      latency_(context.gpu.sm.barrier_latency),
      cluster_latency_(context.gpu.sm.cluster_barrier_latency) {}

uint32_t Barriers::SplitBarrier::fewest_arrivals(uint32_t warps) const { return fewest_of(arrivals, warps); }

Cycle Barriers::arrival_time() { return port_.take(context_.now, to_ticks(context_.gpu.sm.barrier_interval)); }

// A fence of the block arrives like a barrier of one warp, but waits for the accesses ahead of its marker.
// Waiting for an earlier marker too would bring warps into step, and they would share more markers than the hardware's.
Cycle Barriers::fence() { return std::max(arrival_time(), context_.order_accesses()); }

void Barriers::release(uint8_t block, uint32_t numbers, Cycle time) {
  for_each_bit(numbers, [&](int number) { warps_.release(context_.blocks[block].warps[number], time); });
}

void Barriers::arrive(WarpId id, Action action, BarrierArrival arrival) {
  switch (action) {
    case Action::warpgroup_arrive:
      return arrive_at_warpgroup(id);
    case Action::warpgroup_wait:
      return wait_for_warpgroup(id);
    case Action::cluster_arrive:
      return arrive_at_cluster(id);
    case Action::cluster_wait:
      return wait_for_cluster(id);
    default:
      return arrive_at_block(id, arrival, action == Action::block_sync);
  }
}

void Barriers::reach_named(WarpId id, BarrierArrival arrival) {
  reached_[id] = arrival.id % 16;
  NamedBarrier& barrier = blocks_[warps_[id].block].named[reached_[id]];
  barrier.needed = divide_up<uint32_t>(arrival.threads, kWarpLanes);
  barrier.last_arrival = std::max(barrier.last_arrival, arrival_time());
}

void Barriers::arrive_at_block(WarpId id, BarrierArrival arrival, bool waits) {
  reach_named(id, arrival);
  if (waits) warps_.hold(id, Counter::stall_barrier);
  count_arrival(id, waits);
}

bool Barriers::would_lap_its_warpgroup(WarpId id) const {
  const Warp& warp = warps_[id];
  const std::array<uint32_t, 32>& passes = blocks_[warp.block].named_passes;
  return fewest_of(passes, warpgroup_of(warp.number) & context_.blocks[warp.block].live_warps) < passes[warp.number];
}

void Barriers::wait_uncounted(WarpId id, BarrierArrival arrival) {
  reach_named(id, arrival);
  warps_.hold(id, Counter::stall_barrier);
  uncounted_ |= warps_[id].bit;
}

void Barriers::count_all_but(WarpMask ahead) {
  for_each_bit(std::exchange(uncounted_, uncounted_ & ahead) & ~ahead, [&](int id) { count_arrival(id, true); });
}

void Barriers::count_arrival(WarpId id, bool waits) {
  const Warp& warp = warps_[id];
  NamedBarrier& barrier = blocks_[warp.block].named[reached_[id]];
  ++barrier.arrivals;
  if (waits) barrier.waiting |= 1U << warp.number;
  check_named(warp.block, barrier);
}

void Barriers::check_named(uint8_t block, NamedBarrier& barrier) {
  const uint32_t needed = barrier.needed != 0 ? barrier.needed : std::popcount(context_.blocks[block].live_warps);
  if (barrier.arrivals < needed) return;
  barrier.arrivals = 0;
  context_.order_accesses();
  for_each_bit(barrier.waiting, [&](int number) { ++blocks_[block].named_passes[number]; });
  release(block, std::exchange(barrier.waiting, 0), std::max(barrier.last_arrival, context_.now) + latency_);
}

void Barriers::arrive_at_warpgroup(WarpId id) {
  const Warp& warp = warps_[id];
  SplitBarrier& barrier = blocks_[warp.block].warpgroups;
  ++barrier.arrivals[warp.number];
  check_warpgroups(warp.block);
}

void Barriers::wait_for_warpgroup(WarpId id) {
  blocks_[warps_[id].block].warpgroups.waiting |= 1U << warps_[id].number;
  warps_.hold(id, Counter::stall_barrier);
  check_warpgroups(warps_[id].block);
}

void Barriers::check_warpgroups(uint8_t block) {
  SplitBarrier& barrier = blocks_[block].warpgroups;
  for_each_bit(barrier.waiting, [&](int number) {
    if (barrier.fewest_arrivals(warpgroup_of(number) & context_.blocks[block].live_warps) < barrier.arrivals[number])
      return;
    barrier.waiting &= ~(1U << number);
    release(block, 1U << number, context_.now + latency_ / 2);
  });
}

void Barriers::arrive_at_cluster(WarpId id) {
  SplitBarrier& barrier = blocks_[warps_[id].block].cluster;
  ++barrier.arrivals[warps_[id].number];
  // Other SMs are not behind this one's pipeline, so the arrival waits for the warp's shared-memory accesses.
  barrier.last_arrival = std::max({barrier.last_arrival, arrival_time(), warps_[id].last_access_done});
  announce_to_cluster(warps_[id].block);
}

void Barriers::wait_for_cluster(WarpId id) {
  blocks_[warps_[id].block].cluster.waiting |= 1U << warps_[id].number;
  warps_.hold(id, Counter::stall_barrier);
  check_cluster(warps_[id].block);
}

// Tells the other blocks how many rounds this one has finished.
void Barriers::announce_to_cluster(uint8_t block) {
  const Block& own = context_.blocks[block];
  BlockBarriers& barriers = blocks_[block];
  const uint32_t rounds = barriers.cluster.fewest_arrivals(own.live_warps);
  if (std::exchange(barriers.rounds_by_rank[own.assignment->rank], rounds) == rounds) return;
  for (uint32_t rank = 0; rank < own.launch().shape().blocks_per_cluster(); ++rank) {
    if (rank == own.assignment->rank) continue;
    send_to_block(context_, own, rank, 0, barriers.cluster.last_arrival,
                  {.tag = MessageTag(rounds),
                   .amount = static_cast<uint16_t>(own.assignment->rank),
                   .kind = MessageKind::cluster_arrival});
  }
  check_cluster(block);
}

void Barriers::receive(const Message& cluster_arrival) {
  const int block = addressee_of(context_, cluster_arrival);
  if (block < 0) return;
  blocks_[block].rounds_by_rank[cluster_arrival.amount] = number_of(cluster_arrival.tag);
  blocks_[block].cluster.last_arrival = std::max(blocks_[block].cluster.last_arrival, context_.now);
  check_cluster(block);
}

uint32_t Barriers::cluster_rounds(uint8_t block) const {
  const auto first = blocks_[block].rounds_by_rank.begin();
  return *std::min_element(first, first + context_.blocks[block].launch().shape().blocks_per_cluster());
}

void Barriers::check_cluster(uint8_t block) {
  SplitBarrier& barrier = blocks_[block].cluster;
  for_each_bit(barrier.waiting, [&](int number) {
    if (cluster_rounds(block) < barrier.arrivals[number]) return;
    barrier.waiting &= ~(1U << number);
    release(block, 1U << number, std::max(context_.now, barrier.last_arrival + cluster_latency_));
  });
}

void Barriers::warp_exited(WarpId id) {
  const uint8_t block = warps_[id].block;
  for (NamedBarrier& barrier : blocks_[block].named) {
    if (barrier.waiting != 0) check_named(block, barrier);
  }
  check_warpgroups(block);
  if (context_.blocks[block].launch().shape().cluster || blocks_[block].cluster.waiting != 0)
    announce_to_cluster(block);
}

std::string Barriers::describe_wait(WarpId id) const {
  if ((uncounted_ & warps_[id].bit) != 0) return "; the rest of its warpgroup has not issued its WGMMA";
  const BlockBarriers& barriers = blocks_[warps_[id].block];
  const uint32_t bit = 1U << warps_[id].number;
  for (const NamedBarrier& barrier : barriers.named) {
    if ((barrier.waiting & bit) != 0)
      return fmt::format("; barrier {} has had {} warps", &barrier - barriers.named.data(), barrier.arrivals);
  }
  if ((barriers.cluster.waiting & bit) != 0)
    return fmt::format("; the cluster barrier is in round {}", cluster_rounds(warps_[id].block));
  return (barriers.warpgroups.waiting & bit) != 0 ? "; it waits for its warpgroup" : "";
}

}  // namespace warpglass
