#include "emu/machine/barriers.h"

#include "emu/machine/warp.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kCountMask = 0xfffff;

}  // namespace

void BlockBarrier::release_if_complete(std::span<Warp> warps, uint32_t live_warps) {
  if (arrived == 0 || arrived_threads < (expected_threads != 0 ? expected_threads : live_warps * kWarpLanes)) return;
  if (reduction != Reduction::none) {
    const uint32_t result =
        reduction == Reduction::count ? ayes : ones_if(reduction == Reduction::all ? noes == 0 : ayes != 0);
    for_each_bit(arrived, [&](int warp) { warps[warp].barrier_result = result; });
  }
  *this = {{released.count + 1, latest}};
}

void CountingBarrier::reset(std::span<Warp> warps, Kind kind) {
  *this = {};
  warps_ = warps;
  kind_ = kind;
  missing_ = warps.size();
}

bool CountingBarrier::arrive(Warp& warp) {
  latest_ = std::max(latest_, warp.clock);
  return warp.arrivals[kind_]++ == passed_.count && count_one_less();
}

void CountingBarrier::leave(const Warp& warp) {
  if (warp.arrivals[kind_] == passed_.count) count_one_less();
}

bool CountingBarrier::count_one_less() {
  if (--missing_ != 0) return false;
  uint32_t least = UINT32_MAX;
  for (const Warp& warp : warps_) {
    if (warp.live == 0 || warp.arrivals[kind_] > least) continue;
    missing_ = warp.arrivals[kind_] == least ? missing_ + 1 : 1;
    least = warp.arrivals[kind_];
  }
  passed_ = {least, latest_};
  return true;
}

// Bits 1 to 20 hold minus the expected count, 43 to 62 minus the pending count, and 63 the phase.
void Mbarrier::set_word(uint64_t word) {
  live = true;
  announced = false;
  phase = word >> 63 != 0;
  expected = (0 - (word >> 1)) & kCountMask;
  pending = (0 - (word >> 43)) & kCountMask;
  dropped = unreported = bytes = 0;
}

uint64_t Mbarrier::word() const {
  const auto field = [](int32_t count) { return uint64_t{(0U - count) & kCountMask}; };
  return uint64_t{phase} << 63 | field(pending) << 43 | uint64_t{(0U - bytes) & 0x1fffff} << 21 |
         field(expected - dropped) << 1;
}

void Mbarrier::update(int32_t added_bytes, uint32_t arrivals, uint64_t time) {
  bytes = static_cast<int32_t>(static_cast<uint32_t>(bytes) + added_bytes);
  latest = std::max(latest, time);
  // The arrivals of a whole warp may end several phases.
  do {
    const uint32_t taken = bytes == 0 && pending > 0 ? std::min<uint32_t>(arrivals, pending) : arrivals;
    arrivals -= taken;
    pending = static_cast<int32_t>(pending - taken);
    if (pending != 0 || bytes != 0) return;
    phase = !phase;
    pending = expected - dropped;
    unreported = dropped;
    ended = {ended.count + 1, latest};
  } while (arrivals != 0);
}

}  // namespace warpglass::emu
