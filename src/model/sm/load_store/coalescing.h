// From the addresses of a warp's lanes to the lines that they touch.
#pragma once

#include <span>

#include "model/engine/message.h"
#include "trace/payload.h"

namespace warpglass {

struct LineAccess {
  LineAddress line;
  SectorMask sectors;
  uint8_t lanes;
  std::array<uint8_t, 4> lanes_by_sector;

  // Lanes that write one address count apart, which rarely matters.
  SectorMask partly_covered(uint32_t lane_bytes) const {
    SectorMask partial = 0;
    for (int sector = 0; sector < 4; ++sector)
      partial |= lanes_by_sector[sector] * lane_bytes < kSectorBytes ? 1 << sector : 0;
    return partial & sectors;
  }
};

class CoalescedAccess {
 public:
  void of_global(const Access& access, uint32_t bytes);
  // Local memory interleaves the lanes' words: word w of the warp's threads is line `first_line` + w.
  void of_local(const Access& access, uint32_t bytes, uint64_t first_line);
  // After of_global(source), for a cp.async that bypasses L1. Its replies go straight to shared memory, each to one
  // line there, and a sector to one sector. Lanes that do not fit ask again.
  void split_by_destination(const Access& source, const Access& destination);
  bool is_split() const { return is_split_; }

  std::span<const LineAccess> lines() const { return {lines_.data(), count_}; }

 private:
  void add(LineAddress line, uint32_t sector);
  void add_lanes(const Access& access);
  void recall_or_add_lanes(const Access& access);
  void add_copying_lanes(const Access& source, const Access& destination);

  std::array<LineAccess, 4 * kWarpLanes> lines_;
  size_t count_ = 0;
  uint64_t seen_ = 0;  // a filter of the lines so far
  bool is_split_ = false;
};

// The most lanes that name one address in the line with this number.
uint32_t most_lanes_on_one_address(const Access& access, uint64_t line);

}  // namespace warpglass
