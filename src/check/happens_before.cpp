#include "check/happens_before.h"

#include <algorithm>

namespace warpglass::check {
namespace {

// A wait leaves at most 7 groups of WGMMAs, and 63 of copies.
constexpr size_t kRememberedWgmmaGroups = 8;
constexpr size_t kMostOpenGroups = 256;

}  // namespace

void HappensBefore::start(uint32_t cluster_index) {
  cluster_index_ = cluster_index;
  agents_ = 0;
  for (WarpOrder& warp : warps_) {
    Knowledge knows = std::move(warp.knows);
    knows.clear();
    warp = {new_agent(), std::move(knows)};
    tick(warp);
  }
  for (BlockOrder& block : blocks_) {
    block.barriers = {};
    block.warpgroups.clear();
    block.exited.clear();
  }
  cluster_barrier_ = {};
}

WarpOrder& HappensBefore::of(const emu::Warp& warp) {
  WarpOrder& order = warps_[&warp - cluster_.warps.data()];
  if (order.awaited && warp.status != emu::Warp::Status::at_barrier)
    order.knows.join(*std::exchange(order.awaited, nullptr));
  return order;
}

void HappensBefore::execute(emu::Warp& warp, LaneMask lanes, const Site& site) {
  WarpOrder& order = of(warp);
  for_each_bit(site.drained_scoreboards, [&](int scoreboard) { wait_for_groups(order, scoreboard, 0); });
  switch (site.sync) {
    case SyncKind::block_fence:
    case SyncKind::gpu_fence:
      return fence(order, site.sync == SyncKind::gpu_fence);
    case SyncKind::acquire_fence:
      return acquire_fence(order);
    case SyncKind::proxy_fence:
      return fence_proxy(order, site);
    case SyncKind::commit_copies:
      return commit(order, order.copies, site.scoreboard);
    case SyncKind::commit_bulk_copies:
      return commit(order, order.bulk_reads, site.scoreboard);
    case SyncKind::wait_for_groups:
      return wait_for_groups(order, site.scoreboard, site.groups_left);
    case SyncKind::wait_for_wgmma:
      return wait_for_wgmma(warp, site.groups_left);
    case SyncKind::warp_barrier:
      return synchronise(order, lanes);
    default:
      return;
  }
}

void HappensBefore::synchronise(WarpOrder& warp, LaneMask lanes) {
  tick(warp);
  const Epoch epoch = warp.now().epoch;
  for (int lane = 0; lane < kWarpLanes; ++lane)
    warp.synced[lane] = emu::has_lane(lanes, lane) ? epoch : warp.synced[lane];
  warp.all_synced = lanes == kAllLanes ? epoch : std::ranges::min(warp.synced);
}

void HappensBefore::reconverge(emu::Warp& warp) {
  WarpOrder& order = of(warp);
  tick(order);
  const Epoch epoch = order.now().epoch;
  for (int lane = 0; lane < kWarpLanes; ++lane)
    order.converged[lane] = emu::has_lane(warp.active, lane) ? epoch : order.converged[lane];
}

void HappensBefore::release_into(WarpOrder& warp, Knowledge& receiver) {
  receiver.join(warp.knows);
  tick(warp);
}

// Lanes of one warp can meet through a flag or an mbarrier too.
void HappensBefore::acquire(WarpOrder& warp, const Knowledge& known) {
  warp.knows.join(known);
  synchronise(warp, kAllLanes);
}

void HappensBefore::acquire(WarpOrder& warp, const Release& flag) {
  warp.knows.observed.join(flag.seen);
  warp.knows.remote_proxy_fenced.join(flag.proxy_fenced);
  warp.knows.seen.join(flag.seen[cluster_index_]);
  warp.knows.flushed.join(flag.seen[cluster_index_]);
  if (flag.cluster == cluster_index_) acquire(warp, flag.in_cluster);
}

void HappensBefore::fence(WarpOrder& warp, bool is_gpu_wide) {
  Knowledge& knows = warp.knows;
  auto release = std::make_shared<Release>();
  if (is_gpu_wide) {
    acquire_fence(warp);
    knows.flushed = knows.seen;
    release->seen = {cluster_index_, knows.seen};
    release->seen.join(knows.observed);
    if (!knows.global_proxy_fenced.is_empty()) release->proxy_fenced = {cluster_index_, knows.global_proxy_fenced};
    release->proxy_fenced.join(knows.remote_proxy_fenced);
  } else if (warp.release) {
    release->seen = warp.release->seen;
    release->proxy_fenced = warp.release->proxy_fenced;
  }
  release->cluster = cluster_index_;
  release_into(warp, release->in_cluster);
  warp.release = std::move(release);
}

// It also follows the wait of cp.async.bulk.wait_group without .read, which is how that differs.
void HappensBefore::acquire_fence(WarpOrder& warp) {
  warp.knows.acquired = warp.knows.observed;
  if (warp.bulk_writes.epoch != 0) warp.knows.seen.raise(warp.bulk_writes.agent, warp.bulk_groups_waited);
}

void HappensBefore::fence_proxy(WarpOrder& warp, const Site& site) {
  Knowledge& knows = warp.knows;
  if (site.fences_shared) knows.shared_proxy_fenced = knows.seen;
  if (site.fences_global) {
    knows.global_proxy_fenced = knows.seen;
    knows.remote_proxy_fenced = knows.observed;
  }
  tick(warp);
}

void HappensBefore::reach_block_barrier(emu::Warp& warp, const BarrierArrival& arrival, bool waits) {
  BlockOrder& block = blocks_[warp.block->rank];
  Meeting& meeting = block.barriers[arrival.id];
  const uint32_t number = warp.block->barriers[arrival.id].released.count;
  if (!meeting.known || meeting.number != number) {
    // Warps that have exited count as having come.
    meeting = {number, std::make_shared<Knowledge>(arrival.threads == 0 ? block.exited : Knowledge()),
               arrival.threads == 0};
  }
  WarpOrder& order = of(warp);
  meeting.known->join(order.knows);
  synchronise(order, kAllLanes);
  if (waits) order.awaited = meeting.known;
}

void HappensBefore::reach_split_barrier(emu::Warp& warp, emu::CountingBarrier::Kind kind, bool waits) {
  const bool is_of_cluster = kind == emu::CountingBarrier::cluster;
  const uint32_t number = warp.arrivals[kind] + (waits ? 0 : 1);
  SplitBarrier& barrier = is_of_cluster ? cluster_barrier_ : warpgroup_of(warp).barrier;
  Meeting& meeting = barrier[number % barrier.size()];
  WarpOrder& order = of(warp);
  if (waits) {
    order.awaited = meeting.known;
    return;
  }
  if (!meeting.known || meeting.number != number) {
    meeting = {number, std::make_shared<Knowledge>()};
    for (size_t rank = 0; is_of_cluster && rank < blocks_.size(); ++rank) meeting.known->join(blocks_[rank].exited);
  }
  meeting.known->join(order.knows);
  synchronise(order, kAllLanes);
}

void HappensBefore::retire(emu::Warp& warp) {
  BlockOrder& block = blocks_[warp.block->rank];
  const Knowledge& knows = of(warp).knows;
  block.exited.join(knows);
  for (uint32_t id = 0; id < block.barriers.size(); ++id) {
    const Meeting& meeting = block.barriers[id];
    if (meeting.known && meeting.is_of_all_warps && meeting.number == warp.block->barriers[id].released.count)
      meeting.known->join(knows);
  }
  for (const Meeting& meeting : cluster_barrier_) {
    if (meeting.known && meeting.number > warp.arrivals[emu::CountingBarrier::cluster]) meeting.known->join(knows);
  }
}

HappensBefore::WarpgroupOrder& HappensBefore::warpgroup_of(const emu::Warp& warp) {
  std::vector<WarpgroupOrder>& warpgroups = blocks_[warp.block->rank].warpgroups;
  warpgroups.resize(warp.block->warpgroups.size());
  return warpgroups[warp.index / emu::Block::kWarpgroupWarps];
}

Stamp HappensBefore::opened(Stamp& group) {
  if (group.epoch == 0) group = {new_agent(), 1};
  return group;
}

Stamp HappensBefore::next_bulk_write(WarpOrder& warp) {
  return {opened(warp.bulk_writes).agent, next_bulk_read(warp).epoch};
}

Stamp HappensBefore::end_copies(WarpOrder& warp) {
  const Stamp ended = next_copy(warp);
  ++warp.copies.epoch;
  return ended;
}

void HappensBefore::commit(WarpOrder& warp, Stamp& group, uint8_t scoreboard) {
  if (warp.groups.size() == kMostOpenGroups) warp.groups.erase(warp.groups.begin());
  warp.groups.emplace_back(scoreboard, opened(group));
  ++group.epoch;
}

void HappensBefore::wait_for_groups(WarpOrder& warp, uint8_t scoreboard, uint32_t left) {
  for (size_t at = warp.groups.size(); at-- > 0;) {
    const auto [counted_by, group] = warp.groups[at];
    if (counted_by != scoreboard || (left != 0 && left-- != 0)) continue;
    warp.knows.seen.raise(group.agent, group.epoch);
    if (warp.bulk_reads.epoch != 0 && group.agent == warp.bulk_reads.agent)
      warp.bulk_groups_waited = std::max(warp.bulk_groups_waited, group.epoch);
    warp.groups.erase(warp.groups.begin() + at);
  }
}

Stamp HappensBefore::next_wgmma(std::span<emu::Warp> warpgroup, bool ends_group) {
  WarpgroupOrder& groups = warpgroup_of(warpgroup[0]);
  const Stamp stamp = opened(groups.open);
  if (!ends_group) return stamp;
  ++groups.open.epoch;
  if (groups.last_closed.size() == kRememberedWgmmaGroups) groups.last_closed.pop_front();
  Knowledge& at_end = groups.last_closed.emplace_back();
  for (emu::Warp& warp : warpgroup) release_into(of(warp), at_end);
  at_end.seen.raise(stamp.agent, stamp.epoch);
  return stamp;
}

// The warps of a warpgroup issue each WGMMA together here, so they all have the same groups behind them.
void HappensBefore::wait_for_wgmma(emu::Warp& warp, uint32_t left) {
  const std::deque<Knowledge>& closed = warpgroup_of(warp).last_closed;
  if (left < closed.size()) of(warp).knows.join(closed[closed.size() - 1 - left]);
}

}  // namespace warpglass::check
