// What a closer look at a launch records: a profile of its instructions, and spans for a timeline.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/counters.h"

namespace warpglass {

// The stall counters are the reasons, and lie side by side in counters.def.
inline constexpr std::string_view kStallPrefix = "smsp__warps_issue_stalled_";
constexpr bool is_stall(const CounterInfo& info) { return info.name.starts_with(kStallPrefix); }
inline constexpr size_t kFirstStall =
    std::find_if(std::begin(kCounterTable), std::end(kCounterTable), is_stall) - kCounterTable;
inline constexpr size_t kStallReasons = std::count_if(std::begin(kCounterTable), std::end(kCounterTable), is_stall);
static_assert(std::all_of(kCounterTable + kFirstStall, kCounterTable + kFirstStall + kStallReasons, is_stall));

constexpr std::string_view stall_name(size_t reason) {
  const std::string_view name = kCounterTable[kFirstStall + reason].name.substr(kStallPrefix.size());
  return name.substr(0, name.find('.'));
}

struct ObserveOptions {
  int timeline_sm = 0;    // the one whose warps, copies and WGMMAs get spans
  size_t most_spans = 0;  // half for that SM, half for the blocks of all; the earliest are kept
  bool notes_clock_reads = false;
};

struct InstructionTally {
  uint64_t executions = 0;
  // That warps waited to issue it; for a warp's last instruction, also those until it left.
  std::array<uint64_t, kStallReasons> stall_cycles = {};
  uint64_t threads = 0;  // active lanes
  // Of global and local memory.
  uint64_t requests = 0;
  uint64_t sectors = 0;
  uint64_t excess_sectors = 0;  // beyond those that the lanes' bytes would fill
  uint64_t l1_hit_sectors = 0;  // of loads
  // Of shared memory.
  uint64_t wavefronts = 0;
  uint64_t conflicts = 0;
  // What finding causes needs.
  uint64_t local_requests = 0;
  uint64_t bulk_bytes = 0;
  uint64_t caused_stalls = 0;  // warp cycles of waiting for its result from memory, or at it if it is a barrier
  uint64_t idled_lanes = 0;    // in the instructions from this branch until the warp is whole again
  uint64_t warps = 0;          // a mask of those that ran it, by their number in the block

  InstructionTally& operator+=(const InstructionTally& other);
};

struct InstructionProfile {
  uint32_t offset = 0;
  std::string text;
  InstructionTally tally;
};

enum class SpanKind : uint8_t { block, warp, wait, mbarrier_wait, bulk_copy, wgmma, blocks_left_out, spans_left_out };

struct Span {
  SpanKind kind = SpanKind::block;
  uint8_t variant = 0;     // a wait's reason, or a copy's BulkDirection
  uint8_t block_slot = 0;  // in its SM
  uint8_t warp = 0;        // in its block
  uint16_t sm = 0;
  uint64_t start = 0;  // cycles since the launch began
  uint64_t end = 0;
  uint32_t amount = 0;  // a block's or warp's block; a copy's bytes; the offset of a wait or WGMMA; spans left out
};

struct ClockRead {
  uint64_t block = 0;
  uint32_t warp = 0;
  uint32_t offset = 0;
  uint64_t cycle = 0;  // of the device
};

struct Observation {
  std::vector<InstructionProfile> code;  // those that ran, by offset
  std::vector<Span> spans;
  std::vector<ClockRead> clock_reads;  // each warp's in their order
};

}  // namespace warpglass
