#include "model/sm/load_store/shared_banks.h"

namespace warpglass {
namespace {

using LaneWordNumbers = std::array<uint32_t, kWarpLanes>;

// A wide load serves twice the lanes at once if each shares its data with its neighbour at this distance.
bool neighbours_share(const LaneWordNumbers& words, LaneMask lanes, int distance) {
  bool share = true;
  for_each_bit(lanes, [&](int lane) {
    share &= (lanes >> (lane ^ distance) & 1) == 0 || words[lane] == words[lane ^ distance];
  });
  return share;
}

// Accesses are aligned, so two that meet in their first bank meet in all.
uint32_t busiest_bank(const LaneWordNumbers& words, LaneMask lanes, uint32_t banks, bool merges) {
  std::array<LaneMask, 64> served = {};
  std::array<uint8_t, 64> depth = {};
  uint8_t most = 0;
  for_each_bit(lanes, [&](int lane) {
    const uint32_t bank = words[lane] & (banks - 1);
    for (LaneMask others = merges ? served[bank] : 0; others != 0; others &= others - 1) {
      if (words[std::countr_zero(others)] == words[lane]) return;
    }
    served[bank] |= 1U << lane;
    most = std::max(most, ++depth[bank]);
  });
  return most;
}

}  // namespace

SharedBanks::Cost SharedBanks::count(const Access& access, const TimedInstruction& instruction) const {
  LaneWordNumbers words = {};
  for_each_bit(access.lanes(), [&](int lane) { words[lane] = access.address(lane) / 4; });
  int lanes_at_once = kWarpLanes / divide_up<int>(instruction.access_bytes, 4);
  if (lanes_at_once < kWarpLanes && instruction.action == Action::load && !instruction.is_matrix &&
      (neighbours_share(words, access.lanes(), 1) || neighbours_share(words, access.lanes(), 2))) {
    lanes_at_once *= 2;
  }
  Cost cost;
  for (int first = 0; first < kWarpLanes; first += lanes_at_once) {
    const LaneMask lanes = access.lanes() & kAllLanes >> (kWarpLanes - lanes_at_once) << first;
    if (lanes == 0) continue;
    const uint32_t wavefronts = busiest_bank(words, lanes, banks_, instruction.merges_equal_addresses);
    cost.wavefronts += wavefronts;
    cost.conflicts += wavefronts - 1;
  }
  return cost;
}

}  // namespace warpglass
