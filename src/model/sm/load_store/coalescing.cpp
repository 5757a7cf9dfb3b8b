#include "model/sm/load_store/coalescing.h"

namespace warpglass {

inline void CoalescedAccess::add(LineAddress line, uint32_t sector) {
  const uint64_t bit = uint64_t{1} << (number_of(line) * 0x9e3779b97f4a7c15 >> 58);
  if ((seen_ & bit) != 0) {
    for (size_t i = count_; i-- > 0;) {
      if (lines_[i].line != line) continue;
      lines_[i].sectors |= 1 << sector;
      ++lines_[i].lanes;
      ++lines_[i].lanes_by_sector[sector];
      return;
    }
  }
  seen_ |= bit;
  lines_[count_] = {line, static_cast<SectorMask>(1 << sector), 1, {}};
  lines_[count_++].lanes_by_sector[sector] = 1;
}

void CoalescedAccess::add_lanes(const Access& access) {
  for_each_bit(access.lanes(), [&](int lane) {
    const Address address = access.address(lane);
    add(line_holding(address), address % kLineBytes / kSectorBytes);
  });
}

// Few layouts make up most accesses, and one that starts at the same place in a line touches lines alike.
void CoalescedAccess::recall_or_add_lanes(const Access& access) {
  struct Known {
    Address base = 0;
    size_t count = 0;
    AccessLayout layout;
    std::array<LineAccess, kWarpLanes> lines = {};
  };
  static thread_local std::array<Known, 64> known_layouts;
  const uint64_t key =
      (access.layout_key() * 0xff51afd7ed558ccd ^ ((access.base() % kLineBytes + 1) << 32 | access.lanes())) *
      0x9e3779b97f4a7c15;
  Known& known = known_layouts[key >> 58];
  const Address distance = access.base() - known.base;
  if (distance % kLineBytes != 0 || !known.layout.matches(access)) {
    add_lanes(access);
    known.base = access.base();
    known.layout = AccessLayout(access);
    known.count = count_;
    std::copy_n(lines_.begin(), count_, known.lines.begin());
    return;
  }
  count_ = known.count;
  for (size_t i = 0; i < count_; ++i) {
    lines_[i] = known.lines[i];
    lines_[i].line = line_holding(first_byte_of(known.lines[i].line) + distance);
  }
}

void CoalescedAccess::of_global(const Access& access, uint32_t bytes) {
  count_ = 0;
  seen_ = 0;
  is_split_ = false;
  if (access.is_strided() && access.stride() == 0) {
    add(line_holding(access.base()), access.base() % kLineBytes / kSectorBytes);
    lines_[0].lanes = std::popcount(access.lanes());
  } else if (access.is_strided() && access.lanes() == kAllLanes && access.stride() == static_cast<int32_t>(bytes)) {
    const Address end = access.base() + kWarpLanes * bytes;
    for (Address from = access.base(); from < end;) {
      const Address to = std::min(end, (from | (kLineBytes - 1)) + 1);
      const int lane_shift = std::countr_zero(bytes);
      LineAccess& line = lines_[count_++] = {
          line_holding(from), sectors_touching(from, to), static_cast<uint8_t>((to - from) >> lane_shift), {}};
      for_each_bit<uint32_t>(sectors_within(from, to),
                             [&](int sector) { line.lanes_by_sector[sector] = kSectorBytes >> lane_shift; });
      from = to;
    }
  } else if (access.is_scattered()) {
    add_lanes(access);
  } else {
    recall_or_add_lanes(access);
  }
}

void CoalescedAccess::add_copying_lanes(const Access& source, const Access& destination) {
  // For each request, the line that it writes, and where each of its sectors goes.
  struct Target {
    LineAddress line;
    std::array<Address, 4> sectors;
  };
  std::array<Target, kWarpLanes> targets;
  count_ = 0;
  for_each_bit(source.lanes(), [&](int lane) {
    const Address from = source.address(lane);
    const Address to = destination.address(lane);
    const uint32_t sector = from % kLineBytes / kSectorBytes;
    const auto fits = [&](size_t i) {
      return lines_[i].line == line_holding(from) && targets[i].line == line_holding(to) &&
             ((lines_[i].sectors >> sector & 1) == 0 || targets[i].sectors[sector] == to / kSectorBytes);
    };
    size_t i = 0;
    while (i < count_ && !fits(i)) ++i;
    if (i == count_) lines_[count_++] = {line_holding(from), 0, 0, {}};
    targets[i].line = line_holding(to);
    targets[i].sectors[sector] = to / kSectorBytes;
    lines_[i].sectors |= 1 << sector;
    ++lines_[i].lanes;
    ++lines_[i].lanes_by_sector[sector];
  });
}

void CoalescedAccess::split_by_destination(const Access& source, const Access& destination) {
  // Most copies need no split, and have one of a few pairs of layouts.
  struct Unsplit {
    uint64_t places_in_lines = UINT64_MAX;
    AccessLayout source, destination;
  };
  static thread_local std::array<Unsplit, 64> unsplit_layouts;
  const uint64_t places = source.base() % kLineBytes * kLineBytes + destination.base() % kLineBytes;
  Unsplit* known = nullptr;
  if (!source.is_scattered() && !destination.is_scattered()) {
    const uint64_t key = source.layout_key() * 0xff51afd7ed558ccd ^ destination.layout_key() ^ places << 40;
    known = &unsplit_layouts[key * 0x9e3779b97f4a7c15 >> 58];
    if (known->places_in_lines == places && known->source.matches(source) && known->destination.matches(destination))
      return;
  }
  const size_t lines = count_;
  add_copying_lanes(source, destination);
  is_split_ = count_ != lines;
  if (!is_split_ && known != nullptr) *known = {places, AccessLayout(source), AccessLayout(destination)};
}

void CoalescedAccess::of_local(const Access& access, uint32_t bytes, uint64_t first_line) {
  constexpr Address kWordsOfThread = 1 << 17;
  count_ = 0;
  seen_ = 0;
  is_split_ = false;
  for_each_bit(access.lanes(), [&](int lane) {
    for (uint32_t word = 0; word < divide_up(bytes, 4U); ++word) {
      add(LineAddress(first_line) + (access.address(lane) / 4 + word) % kWordsOfThread, lane * 4 / kSectorBytes);
    }
  });
}

uint32_t most_lanes_on_one_address(const Access& access, uint64_t line) {
  std::array<uint8_t, kLineBytes> lanes = {};
  uint8_t most = 1;
  for_each_bit(access.lanes(), [&](int lane) {
    const Address address = access.address(lane);
    if (address / kLineBytes == line) most = std::max(most, ++lanes[address % kLineBytes]);
  });
  return most;
}

}  // namespace warpglass
