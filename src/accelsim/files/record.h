// One line of a kernel file: an instruction that a warp executed.
#pragma once

#include <string>
#include <vector>

#include "trace/events.h"

namespace warpglass::accelsim {

// Above its offset, a shared address has the rank of a block in the cluster.
inline constexpr int kRankShift = 24;
inline constexpr uint32_t kSharedOffsetMask = (1 << kRankShift) - 1;

enum class ReplayMarker : uint8_t { none, start, end };

// What all executions of an instruction share. Callees reuse a pc, so one pc may have several forms.
struct RecordForm {
  uint32_t index = 0;  // in order of first appearance
  uint32_t pc = 0;
  uint32_t source_line = 0;
  std::vector<std::string> destinations;
  std::string opcode;
  std::vector<std::string> sources;
  bool commits = false;
  bool is_bulk = false;
  ReplayMarker marker = ReplayMarker::none;
};

// The address part of a TMA record.
struct BulkFields {
  uint32_t barrier = 0;
  uint32_t multicast = 0;  // ranks
  uint32_t bytes = 0;
  uint32_t out_of_bounds_bytes = 0;
  std::vector<Address> elements;
};

using LaneValues = std::array<uint64_t, kWarpLanes>;

struct Record {
  const RecordForm* form = nullptr;
  LaneMask mask = 0;
  uint32_t width = 0;
  LaneAddresses addresses = {};  // of the lanes in the mask
  BulkFields bulk;
  int immediate_count = 0;
  std::array<int64_t, 2> immediates = {};
  std::vector<LaneValues> values;  // one for each register, destination first, or none

  bool has_addresses() const { return width != 0 && !form->is_bulk; }
};

}  // namespace warpglass::accelsim
