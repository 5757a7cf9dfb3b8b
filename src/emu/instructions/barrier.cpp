// Barriers of a block, a cluster and a warpgroup.
#include "base/error.h"
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"
#include "emu/machine/cluster.h"
#include "emu/monitor.h"

namespace warpglass::emu {
namespace {

void bind_block_barrier(Binder& binder) {
  const int mode = binder.choose("SYNC ARV RED");
  const bool waits = mode != 1;
  const auto reduction = static_cast<BlockBarrier::Reduction>(mode == 2 ? 1 + binder.choose("POPC AND OR") : 0);
  binder.ignore("DEFER_BLOCKING");
  binder.set_steering(true);
  // With two registers, both are one that has the count in its high half.
  const bool packed =
      binder.remaining() >= 2 && binder.peek(0).is(OperandKind::reg) && binder.peek(1).is(OperandKind::reg);
  const auto ids = binder.source<uint32_t>();
  if (binder.remaining() == 0 || binder.is_predicate()) binder.insert(0, "0x0");
  const auto counts = binder.source<uint32_t>();
  const Source<bool> votes = mode == 2 ? binder.source<bool>() : Source<bool>{kTruePredicate, 0};
  if (mode == 2) binder.facts().results.add(Places::kBarrierResult, 1);
  binder.control([=](Warp& warp, LaneMask lanes, const Op& op) {
    if (!warp.gather(op, lanes)) return;
    const BarrierArrival arrival = {ids.read(warp)[first_lane(lanes)] % Block::kBarriers,
                                    counts.read(warp)[first_lane(lanes)] >> (packed ? 16 : 0) & 0xfff};
    warp.recorder->add(arrival);
    if (warp.cluster->monitor) warp.cluster->monitor->reach_block_barrier(warp, arrival, waits);
    Block& block = *warp.block;
    BlockBarrier& barrier = block.barriers[arrival.id];
    const uint32_t next_release = barrier.released.count + 1;
    barrier.arrived |= uint64_t{1} << warp.index;
    barrier.arrived_threads += kWarpLanes;
    barrier.expected_threads = arrival.threads;
    barrier.latest = std::max(barrier.latest, warp.clock);
    if (reduction != BlockBarrier::Reduction::none) {
      barrier.reduction = reduction;
      barrier.ayes += std::popcount(warp.live & votes.mask(warp));
      barrier.noes += std::popcount(warp.live & ~votes.mask(warp));
    }
    barrier.release_if_complete(block.warps, block.live_warps);
    if (waits) warp.wait_for(barrier.released, next_release);
  });
}

void bind_barrier_result(Binder& binder) {
  binder.choose("RESULT");
  binder.facts().values.add(Places::kBarrierResult, 1);
  const auto count = binder.result<uint32_t>();
  const Result<bool> outcome = binder.remaining() != 0 ? binder.result<bool>() : Result<bool>{};
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const uint32_t result = static_cast<Warp&>(registers).barrier_result;
    count.broadcast(registers, result, lanes);
    outcome.write(registers, ones_if(result != 0), lanes);
  });
}

// A barrier at which a warp arrives, and only later waits.
void bind_split_barrier(Binder& binder, CountingBarrier::Kind kind, bool waits) {
  binder.control([=](Warp& warp, LaneMask lanes, const Op& op) {
    if (!warp.gather(op, lanes)) return;
    warp.recorder->add(BarrierArrival{});
    if (warp.cluster->monitor) warp.cluster->monitor->reach_split_barrier(warp, kind, waits);
    CountingBarrier& barrier =
        kind == CountingBarrier::cluster ? warp.cluster->barrier : warp.block->warpgroup_of(warp).arrivals;
    if (waits) return warp.wait_for(barrier.passed(), warp.arrivals[kind]);
    barrier.arrive(warp);
  });
}

void bind_cluster_barrier(Binder& binder) {
  bind_split_barrier(binder, CountingBarrier::cluster, binder.instruction().op_class == OpClass::cluster_wait);
}

void bind_warpgroup(Binder& binder) {
  const int mode = binder.choose("ARRIVE WAIT DEPBAR");
  if (mode < 2) return bind_split_barrier(binder, CountingBarrier::warpgroup, mode == 1);
  binder.choose("LE");
  binder.do_nothing();
}

}  // namespace

InstructionRows barrier_instructions() {
  return {{"BAR", bind_block_barrier},
          {"B2R", bind_barrier_result},
          {"UCGABAR_ARV UCGABAR_WAIT", bind_cluster_barrier},
          {"WARPGROUP", bind_warpgroup}};
}

}  // namespace warpglass::emu
