#include "model/sm/coalescing.h"

namespace warpglass {

inline void CoalescedAccess::add(Address line, SectorMask sectors) {
  const uint64_t bit = uint64_t{1} << (line * 0x9e3779b97f4a7c15 >> 58);
  if ((seen_ & bit) != 0) {
    for (size_t i = count_; i-- > 0;) {
      if (lines_[i].line != line) continue;
      lines_[i].sectors |= sectors;
      ++lines_[i].lanes;
      return;
    }
  }
  seen_ |= bit;
  lines_[count_++] = {line, sectors, 1};
}

void CoalescedAccess::of_global(const Access& access, uint32_t bytes) {
  count_ = 0;
  seen_ = 0;
  if (access.is_strided() && access.stride() == 0) {
    lines_[count_++] = {access.base() / kLineBytes, static_cast<SectorMask>(1 << access.base() % kLineBytes / kSectorBytes), static_cast<uint8_t>(std::popcount(access.lanes()))};
  } else if (access.is_strided() && access.lanes() == kAllLanes && access.stride() == static_cast<int32_t>(bytes)) {
    const Address end = access.base() + kWarpLanes * bytes;
    for (Address from = access.base(); from < end;) {
      const Address to = std::min(end, (from | (kLineBytes - 1)) + 1);
      const uint32_t sectors = (2 << (to - 1) % kLineBytes / kSectorBytes) - (1 << from % kLineBytes / kSectorBytes);
      lines_[count_++] = {from / kLineBytes, static_cast<SectorMask>(sectors), static_cast<uint8_t>((to - from) >> std::countr_zero(bytes))};
      from = to;
    }
  } else {
    for_each_bit(access.lanes(), [&](int lane) {
      const Address address = access.address(lane);
      add(address / kLineBytes, 1 << address % kLineBytes / kSectorBytes);
    });
  }
}

void CoalescedAccess::of_local(const Access& access, uint32_t bytes, Address first_line) {
  constexpr Address kWordsOfThread = 1 << 17;
  count_ = 0;
  seen_ = 0;
  for_each_bit(access.lanes(), [&](int lane) {
    for (uint32_t word = 0; word < divide_up(bytes, 4U); ++word) {
      add(first_line + (access.address(lane) / 4 + word) % kWordsOfThread, 1 << lane * 4 / kSectorBytes);
    }
  });
}

uint32_t most_lanes_on_one_address(const Access& access, Address line) {
  std::array<uint8_t, kLineBytes> lanes = {};
  uint8_t most = 1;
  for_each_bit(access.lanes(), [&](int lane) {
    const Address address = access.address(lane);
    if (address / kLineBytes == line) most = std::max(most, ++lanes[address % kLineBytes]);
  });
  return most;
}

}  // namespace warpglass
