#include "emu/machine/cluster.h"

#include <algorithm>
#include <cstring>

#include "emu/fault.h"
#include "emu/memory/operand_sample.h"
#include "emu/monitor.h"

namespace warpglass::emu {
namespace {

constexpr uint64_t kSliceInstructions = 1 << 19;
constexpr uint64_t kShakenSliceInstructions = 1 << 13;
constexpr uint32_t kQuietPassesBeforeNudge = 4;
constexpr uint32_t kQuietPassesBeforeDeadlock = 1 << 14;
constexpr uint32_t kWaitingSlicesBeforeNudge = 64;
constexpr size_t kRememberedStates = 64;
// On the virtual clock. A GPU wins closer races with a block's exit, and our order of warps is only one of many.
constexpr uint64_t kExitGrace = 2 * kGlobalRoundTrip;
constexpr int kPoisonByte = 0xff;  // a NaN in every floating-point type

}  // namespace

Cluster::Cluster(const Launch& shared_state)
    : launch(shared_state),
      blocks(launch.shape.blocks_per_cluster()),
      warps(blocks.size() * launch.shape.warps_per_block()),
      global(launch.memory),
      registers_((warps.size() * launch.kernel.slots() + 1) * sizeof(Lanes)) {
  const uint32_t per_block = launch.shape.warps_per_block();
  auto* const slots = reinterpret_cast<Lanes*>(round_up(reinterpret_cast<uintptr_t>(registers_.data()), sizeof(Lanes)));
  for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
    Block& block = blocks[rank];
    block.rank = rank;
    block.warps = std::span(warps).subspan(rank * per_block, per_block);
    block.warpgroups.resize(divide_up(per_block, Block::kWarpgroupWarps));
    block.shared = SharedMemory(kReservedSharedBytes + launch.shape.shared_bytes(), launch.plan.shadows_shared);
  }
  for (uint32_t at = 0; at < warps.size(); ++at) {
    warps[at].slots = slots + size_t{at} * launch.kernel.slots();
    warps[at].scratch = scratch_.data();
    warps[at].cluster = this;
    warps[at].block = &blocks[at / per_block];
    warps[at].index = at % per_block;
  }
  if (launch.monitor != nullptr) monitor = launch.monitor->watch(*this);
}

void Cluster::start(uint64_t cluster_index, uint32_t place, uint64_t time) {
  const LaunchShape& shape = launch.shape;
  const int fill = launch.schedule == Schedule::shaken ? kPoisonByte : 0;
  global.set_sampling(launch.traced && OperandSample::watches(cluster_index, shape.clusters()));
  for (Block& block : blocks) {
    block.index = shape.block_index(cluster_index, block.rank);
    block.position = shape.grid.position_of(block.index);
    block.sm = (place * blocks.size() + block.rank) % launch.sms;
    block.live_warps = block.warps.size();
    block.exited_at = 0;
    block.barriers = {};
    if (!block.mbarriers.empty()) block.mbarriers.clear();
    if (launch.plan.reads_shared) block.shared.clear(launch.poisons_shared ? kPoisonByte : fill);
    block.recorder.start(block.index, block.warps.size());
    for (Warp& warp : block.warps) {
      const uint64_t threads = shape.block.count() - uint64_t{warp.index} * kWarpLanes;
      warp.start(threads >= kWarpLanes ? kAllLanes : (1U << threads) - 1, time);
      warp.recorder = &block.recorder.warp(warp.index);
      for (const uint16_t slot : launch.plan.slots_to_clear) std::memset(&warp.slots[slot], fill, sizeof(Lanes));
    }
    for (size_t first = 0; first < block.warps.size(); first += Block::kWarpgroupWarps) {
      const auto members =
          block.warps.subspan(first, std::min<size_t>(Block::kWarpgroupWarps, block.warps.size() - first));
      block.warpgroup_of(members[0]).arrivals.reset(members, CountingBarrier::warpgroup);
      block.warpgroup_of(members[0]).wgmma.reset(members, CountingBarrier::wgmma);
    }
  }
  barrier.reset(warps, CountingBarrier::cluster);
  live_warps_ = warps.size();
  parked_warps_ = quiet_passes_ = waiting_slices_ = next_to_nudge_ = 0;
  executed_ = progress_ = 0;
  recent_states_.clear();
  if (monitor) monitor->start(cluster_index);
}

Cluster::Outcome Cluster::run_slice() {
  const bool shaken = launch.schedule == Schedule::shaken;
  const uint64_t end = executed_ + (shaken ? kShakenSliceInstructions : kSliceInstructions);
  while (executed_ < end) {
    const uint64_t progress_before = progress_;
    bool ran = false;
    for (size_t at = 0; at < warps.size(); ++at) {
      Warp& warp = warps[shaken ? warps.size() - 1 - at : at];
      if (!warp.can_run()) continue;
      run_warp(warp);
      ran = true;
    }
    if (live_warps_ == 0) {
      if (monitor) monitor->finish();
      return Outcome::finished;
    }
    if (progress_ != progress_before) {
      quiet_passes_ = waiting_slices_ = 0;
      continue;
    }
    if (parked_warps_ != 0) {
      // The parked warps may be spinning on something that a sleeping one has yet to do.
      if (++waiting_slices_ % kWaitingSlicesBeforeNudge != 0 || !nudge()) return Outcome::waiting;
      continue;
    }
    ++quiet_passes_;
    // A warp that was nudged needs a few passes to fall asleep again, where it is best described.
    const bool hopeless = quiet_passes_ > kQuietPassesBeforeDeadlock + (ran ? kQuietPassesBeforeNudge : 0);
    if (hopeless || (!ran && !nudge()))
      throw KernelFault(Fault::hang, "deadlock: no warp can move{}", describe_waits());
    if (ran && quiet_passes_ % kQuietPassesBeforeNudge == 0) nudge();
  }
  return state_repeats() ? Outcome::repeating : Outcome::slice_over;
}

// Nothing moves by itself, so one check of an mbarrier fails: first those that only peek, then each in turn. After
// them, lanes stop waiting at BSYNC.
bool Cluster::nudge() {
  // A check that only seems to peek must not starve the others.
  for (size_t at = 0; at < warps.size() && quiet_passes_ + waiting_slices_ / kWaitingSlicesBeforeNudge < 2; ++at) {
    const Split* const split = warps[at].sleeping_split();
    if (split == nullptr || !launch.plan.only_peeks[split->pc]) continue;
    warps[at].give_up_sleeping();
    return true;
  }
  for (size_t tries = 0; tries < 2 * warps.size(); ++tries) {
    const size_t turn = next_to_nudge_++ % (2 * warps.size());
    Warp& warp = warps[turn % warps.size()];
    if (turn >= warps.size() && warp.status == Warp::Status::between_splits && warp.release_converging_splits())
      return true;
    if (turn >= warps.size() || warp.sleeping_split() == nullptr) continue;
    warp.give_up_sleeping();
    return true;
  }
  return false;
}

bool Cluster::state_repeats() {
  // Hashing costs about as much as a short slice.
  if (executed_ < 8 * kSliceInstructions) return false;
  const std::hash<std::string_view> hash;
  size_t state = hash(registers_.view());
  for (const Block& block : blocks) state = state * 31 + hash(block.shared.view());
  for (const Warp& warp : warps) state = state * 31 + warp.pc;
  if (std::find(recent_states_.begin(), recent_states_.end(), state) != recent_states_.end()) return true;
  if (recent_states_.size() == kRememberedStates) recent_states_.erase(recent_states_.begin());
  recent_states_.push_back(state);
  return false;
}

void Cluster::retire(Warp& warp) {
  Block& block = *warp.block;
  if (monitor) monitor->retire(warp);
  --live_warps_;
  --block.live_warps;
  block.exited_at = std::max(block.exited_at, warp.clock);
  ++progress_;
  if (!launch.plan.has_barriers) return;
  for (BlockBarrier& named : block.barriers) {
    if (named.arrived != 0) named.release_if_complete(block.warps, block.live_warps);
  }
  block.warpgroup_of(warp).arrivals.leave(warp);
  block.warpgroup_of(warp).wgmma.leave(warp);
  barrier.leave(warp);
}

Block& Cluster::block_at(uint32_t rank) {
  if (rank >= blocks.size())
    throw KernelFault(Fault::stray_address, "stray address: the cluster has no block of rank {}", rank);
  return blocks[rank];
}

Block& Cluster::block_for(const Warp& user, uint32_t rank) {
  Block& block = block_at(rank);
  if (block.live_warps == 0 && user.clock > block.exited_at + kExitGrace)
    throw KernelFault(Fault::stray_address, "the cluster's block of rank {} has exited, and its shared memory is gone",
                      rank);
  return block;
}

Mbarrier& Cluster::mbarrier_for(const Warp& user, uint32_t address) {
  block_for(user, address >> kRankShift);
  return mbarrier_at(address);
}

Mbarrier& Cluster::mbarrier_at(uint32_t address) {
  Block& block = block_at(address >> kRankShift);
  const uint32_t offset = address & kSharedOffsetMask;
  Mbarrier& found = block.mbarriers[offset];
  if (found.live) return found;
  if (!launch.plan.performs_plain_shared_stores) throw MissingValue{MissingValue::kPlainSharedStores};
  uint64_t word = 0;
  std::memcpy(&word, block.shared.read(offset, sizeof word), sizeof word);
  found.address = address;
  found.set_word(word);
  return found;
}

void Cluster::record_initialisation(Mbarrier& mbarrier, Warp& warp, LaneMask lanes) {
  mbarrier.announced = true;
  ++warp.effects;
  warp.recorder->add(MbarrierEvent{MbarrierAction::init, lanes, mbarrier.address,
                                   static_cast<uint32_t>(mbarrier.expected), mbarrier.phase ? 1 : 0});
}

uint64_t Cluster::earliest_running_clock() const {
  uint64_t earliest = UINT64_MAX;
  for (const Warp& warp : warps) {
    if (warp.status <= Warp::Status::yielded) earliest = std::min(earliest, warp.clock);
  }
  return earliest;
}

uint64_t Cluster::latest_clock() const {
  uint64_t latest = 0;
  for (const Warp& warp : warps) latest = std::max(latest, warp.clock);
  return latest;
}

}  // namespace warpglass::emu
