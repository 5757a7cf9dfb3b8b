#include "check/cluster_checker.h"

#include <algorithm>

#include "emu/memory/warp_access.h"

namespace warpglass::check {

using emu::kRankShift;
using emu::kSharedOffsetMask;

ClusterChecker::ClusterChecker(LaunchState& launch, const std::vector<RegisterUse>& register_uses,
                               std::function<bool(uint64_t)> is_sampled, emu::Cluster& cluster)
    : launch_(launch),
      is_sampled_(std::move(is_sampled)),
      cluster_(cluster),
      shared_end_(emu::kReservedSharedBytes + cluster.launch.shape.shared_bytes()),
      order_(cluster),
      conflicts_(launch, cluster, order_),
      wgmma_registers_(register_uses.empty() ? 0 : cluster.warps.size(), {register_uses, launch.log}),
      visits_(cluster.blocks.size()) {}

void ClusterChecker::start(uint64_t cluster_index) {
  is_checked_ = is_sampled_(cluster_index);
  order_.start(cluster_index);
  conflicts_.start();
  for (WgmmaRegisters& registers : wgmma_registers_) registers.start();
  if (!mbarriers_.empty()) mbarriers_.clear();
  for (auto& visits : visits_) visits.clear();
}

void ClusterChecker::finish() {
  for (uint32_t rank = 0; rank < visits_.size(); ++rank) {
    launch_.log.next_instruction();
    for (const auto& [agent, visit] : visits_[rank]) {
      if (visit.access.epoch <= order_.at_exit_of(rank).seen[agent]) continue;
      const bool is_customary = !visit.access.writes && launch_.sites[visit.access.instruction].may_outlive_block;
      const Hazard hazard = order_.is_warp(agent) ? Hazard::exit_before_remote_access
                            : is_customary        ? Hazard::exit_before_store_is_read
                                                  : Hazard::exit_in_flight;
      launch_.log.add({hazard, visit.access, std::nullopt, Space::shared, visit.address});
    }
  }
}

AccessRecord ClusterChecker::record_of(const emu::Warp& warp, Stamp stamp, bool writes) const {
  return {.cluster = order_.cluster_index(),
          .instruction = instruction_,
          .epoch = stamp.epoch,
          .agent = stamp.agent,
          .warp = static_cast<uint16_t>(&warp - cluster_.warps.data()),
          .active = active_,
          .writes = writes};
}

void ClusterChecker::before(emu::Warp& warp, LaneMask lanes) {
  instruction_ = warp.pc;
  active_ = warp.active;
  launch_.log.next_instruction();
  const Site& site = launch_.sites[instruction_];
  if (site.sync != SyncKind::none || site.drained_scoreboards != 0) order_.execute(warp, lanes, site);
  if (!wgmma_registers_.empty() && is_checked_)
    wgmma_registers_[&warp - cluster_.warps.data()].execute(record_of(warp, {}, false), site);
}

void ClusterChecker::after(emu::Warp& warp) {
  conflicts_.judge_overwritten_values();
  if (launch_.sites[instruction_].sync == SyncKind::reconvergence && (active_ & ~warp.active) == 0)
    order_.reconverge(warp);
}

void ClusterChecker::access(emu::Warp& warp, const emu::LaneAccesses& accesses) {
  const Site& site = launch_.sites[instruction_];
  WarpOrder& own = order_.of(warp);
  if (site.async == AsyncKind::remote_store) {
    remote_stores_.emplace(accesses);
  } else if (is_checked_ || site.acquires || site.may_release) {
    add_lanes(warp, accesses, accesses.lanes, site.async == AsyncKind::copy ? order_.next_copy(own) : own.now());
  }
}

void ClusterChecker::add_lanes(emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes, Stamp stamp) {
  WarpOrder& own = order_.of(warp);
  const AccessRecord access = record_of(warp, stamp, accesses.operand.writes);
  if (accesses.is_shared) {
    const uint32_t own_first = warp.block->rank << kRankShift | emu::kReservedSharedBytes;
    const uint32_t room = shared_end_ - emu::kReservedSharedBytes;
    LaneMask unusual =
        lanes & emu::lanes_where([&](int lane) {
          return uint64_t{static_cast<uint32_t>(accesses.addresses[lane]) - own_first} + accesses.operand.bytes > room;
        });
    if (!order_.is_warp(stamp.agent)) unusual |= lanes & (0 - lanes);
    for_each_bit(unusual, [&](int lane) {
      if (!is_inside_shared(access, accesses.addresses[lane], accesses.operand.bytes)) lanes &= ~(1U << lane);
      note_visit(access, own.knows, accesses.addresses[lane]);
    });
  }
  conflicts_.begin(access, accesses.is_shared, is_checked_, own, own.knows);
  conflicts_.add_lanes(warp, accesses, lanes);
  conflicts_.end();
}

bool ClusterChecker::is_inside_shared(const AccessRecord& access, Address address, uint32_t bytes) {
  const uint32_t offset = address & kSharedOffsetMask;
  if (offset >= emu::kReservedSharedBytes && offset + bytes <= shared_end_) return true;
  if (is_checked_)
    launch_.log.add(
        {access.writes ? Hazard::outside_write : Hazard::outside_read, std::nullopt, access, Space::shared, address});
  return false;
}

void ClusterChecker::note_visit(const AccessRecord& access, const Knowledge& knows, Address address) {
  const uint32_t rank = address >> kRankShift;
  const uint32_t warps = cluster_.blocks[0].warps.size();
  const bool is_remote = rank != access.warp / warps;
  if (!is_checked_ || (!is_remote && order_.is_warp(access.agent))) return;
  visits_[rank].insert_or_assign(access.agent, Visit{access, address});
  bool has_started = !is_remote;
  for (uint32_t warp = 0; warp < warps && !has_started; ++warp) has_started = knows.seen[rank * warps + warp] != 0;
  if (!has_started) launch_.log.add({Hazard::remote_access_before_start, std::nullopt, access, Space::shared, address});
}

// for_each_piece(visit) calls visit(cluster address, bytes), within one block.
template <class ForEachPiece>
void ClusterChecker::access_shared(emu::Warp& warp, const AccessRecord& access, const Knowledge& knows,
                                   ForEachPiece for_each_piece) {
  if (!is_checked_) return;
  bool is_first = true;
  conflicts_.begin(access, true, true, order_.of(warp), knows);
  for_each_piece([&](Address address, uint32_t bytes) {
    if (std::exchange(is_first, false)) note_visit(access, knows, address);
    if (is_inside_shared(access, address, bytes)) conflicts_.add(address, bytes);
  });
  conflicts_.end();
}

void ClusterChecker::access_global_side(emu::Warp& warp, const emu::BulkJob& job, const AccessRecord& access) {
  if (!is_checked_) return;
  WarpOrder& own = order_.of(warp);
  conflicts_.begin(access, false, true, own, own.knows);
  for (const emu::Strip& strip : job.box.strips) {
    for (uint32_t row = 0; row < strip.rows.rows; ++row)
      conflicts_.add(strip.rows.first + row * strip.rows.stride, strip.rows.row_bytes);
  }
  conflicts_.end();
}

void ClusterChecker::bulk_copy(emu::Warp& warp, const emu::BulkJob& job) {
  const BulkTransfer& transfer = job.transfer;
  WarpOrder& own = order_.of(warp);
  const auto access_box = [&](uint32_t rank, Stamp stamp, bool writes) {
    access_shared(warp, record_of(warp, stamp, writes), own.knows, [&](const auto& visit) {
      emu::for_each_box_chunk(job, [&](uint32_t offset, uint32_t bytes) { visit(rank << kRankShift | offset, bytes); });
    });
  };
  if (transfer.direction == BulkDirection::prefetch) return;
  if (transfer.direction == BulkDirection::store || transfer.direction == BulkDirection::reduce) {
    access_box(warp.block->rank, order_.next_bulk_read(own), false);
    return access_global_side(warp, job, record_of(warp, order_.next_bulk_write(own), true));
  }
  std::optional<Stamp> source_read;
  emu::for_each_receiver(transfer, [&](uint32_t rank, uint32_t address) {
    const emu::Mbarrier& barrier = cluster_.mbarrier_at(address);
    const Stamp phase = order_of(barrier).open_phase();
    order_.release_into(own, use(warp, barrier, phase).arrived);
    access_box(rank, phase, true);
    if (!source_read || rank == warp.block->rank) source_read = phase;
  });
  const AccessRecord source = record_of(warp, source_read.value_or(Stamp()), false);
  if (transfer.direction == BulkDirection::load) return access_global_side(warp, job, source);
  access_shared(warp, source, own.knows,
                [&](const auto& visit) { visit(warp.block->rank << kRankShift | job.shared_source, transfer.bytes); });
}

// Each warp reads its own rows of A, and all of B.
void ClusterChecker::multiply(std::span<emu::Warp> warpgroup, const emu::MatrixChunks& chunks) {
  const auto read = [&](emu::Warp& warp, const std::vector<uint32_t>& offsets, const Knowledge& knows, Stamp stamp) {
    access_shared(warp, record_of(warp, stamp, false), knows, [&](const auto& visit) {
      for (const uint32_t offset : offsets) visit(warp.block->rank << kRankShift | offset, emu::Swizzle::kChunkBytes);
    });
  };
  const Stamp stamp = order_.next_wgmma(warpgroup, launch_.sites[instruction_].ends_group);
  of_warpgroup_.seen = order_.of(warpgroup[0]).knows.seen;
  of_warpgroup_.shared_proxy_fenced = order_.of(warpgroup[0]).knows.shared_proxy_fenced;
  for (size_t member = 0; member < warpgroup.size(); ++member) {
    const Knowledge& knows = order_.of(warpgroup[member]).knows;
    read(warpgroup[member], chunks.a[member], knows, stamp);
    of_warpgroup_.seen.meet(knows.seen);
    of_warpgroup_.shared_proxy_fenced.meet(knows.shared_proxy_fenced);
    of_warpgroup_.flushed.join(knows.flushed);
  }
  read(warpgroup[0], chunks.b, of_warpgroup_, stamp);
  of_warpgroup_.clear();
}

// The emulator has ended the phases since the barrier's last use, and nothing has arrived after them.
ClusterChecker::MbarrierOrder& ClusterChecker::order_of(const emu::Mbarrier& barrier) {
  const auto [entry, is_new] = mbarriers_.try_emplace(barrier.address);
  MbarrierOrder& order = entry->second;
  if (is_new) order.agent = order_.new_agent();
  if (std::exchange(order.ended_phases, barrier.ended.count) != barrier.ended.count) {
    order.arrived.seen.raise(order.agent, order.ended_phases);
    order.at_last_end = order.arrived;
  }
  return order;
}

// Its initialisation counts as a write of its first word, and each use as a read.
ClusterChecker::MbarrierOrder& ClusterChecker::use(emu::Warp& warp, const emu::Mbarrier& barrier,
                                                   std::optional<Stamp> stamp, bool initialises) {
  WarpOrder& own = order_.of(warp);
  access_shared(warp, record_of(warp, stamp.value_or(own.now()), initialises), own.knows, [&](const auto& visit) {
    conflicts_.treat_as_mbarrier();
    visit(barrier.address, ShadowMemory::kWordBytes);
  });
  return order_of(barrier);
}

void ClusterChecker::initialise(emu::Warp& warp, const emu::Mbarrier& barrier) {
  MbarrierOrder& order = use(warp, barrier, std::nullopt, true);
  order = {order.agent, order.ended_phases, order.ended_phases};
}

void ClusterChecker::update(emu::Warp& warp, LaneMask lanes, const emu::Mbarrier& barrier, uint32_t arrivals) {
  WarpOrder& own = order_.of(warp);
  if (remote_stores_ && launch_.sites[instruction_].async == AsyncKind::remote_store) {
    const Stamp phase = order_of(barrier).open_phase();
    if (is_checked_) add_lanes(warp, *remote_stores_, lanes, phase);
    return order_.release_into(own, use(warp, barrier, phase).arrived);
  }
  MbarrierOrder& order = use(warp, barrier);
  const AccessRecord arrival = record_of(warp, own.now(), true);
  if (arrivals != 0 && is_checked_) {
    const auto report = [&](Hazard hazard) {
      launch_.log.add({hazard, order.last_arrival, arrival, Space::shared, barrier.address});
    };
    if (std::cmp_greater(arrivals, barrier.pending)) {
      report(Hazard::mbarrier_excess_arrival);
    } else if (order.ended_phases != order.first_phase && own.knows.seen[order.agent] < order.ended_phases) {
      report(Hazard::mbarrier_unseen_phase);
    }
    order.last_arrival = arrival;
  }
  if (cluster_.launch.kernel.program().instructions[instruction_].op_class == OpClass::async_copy_arrive) {
    const Stamp copies = order_.end_copies(own);
    order.arrived.seen.raise(copies.agent, copies.epoch);
  }
  order_.release_into(own, order.arrived);
}

void ClusterChecker::pass(emu::Warp& warp, const emu::Mbarrier& barrier) {
  order_.acquire(order_.of(warp), use(warp, barrier).at_last_end);
}

}  // namespace warpglass::check
