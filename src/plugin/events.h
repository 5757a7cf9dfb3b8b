// What the model tells a policy. Times are SM cycles since the device began.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace warpglass::policy {

// One 128-byte line of memory.
struct Line {
  uint64_t number = 0;

  static Line holding(uint64_t byte_address) { return {byte_address / 128}; }
  uint64_t first_byte() const { return number * 128; }

  Line operator+(int64_t lines) const { return {number + lines}; }
  int64_t operator-(Line other) const { return static_cast<int64_t>(number - other.number); }
  bool operator==(const Line&) const = default;
};

// One bit for each of a line's four 32-byte sectors.
using Sectors = uint8_t;
inline constexpr Sectors kAllSectors = 0xf;

inline constexpr uint32_t kWarpSlots = 64;

struct Warp {
  uint32_t launch = 0;  // differs among the launches on the device
  uint64_t block = 0;   // in the grid, with x running fastest
  uint32_t number = 0;  // in its block
  uint32_t sm = 0;
  uint32_t slot = 0;  // in its SM, below kWarpSlots; 16 in a row belong to one sub-core
  uint32_t pc = 0;    // the offset of its instruction in the kernel's code
};

// One that a warp is ready to issue, or has issued.
struct Instruction {
  Warp warp;
  std::string_view opcode;    // as in "LDG.E.128"
  std::string_view pipe;      // "fp32", "tensor", "global_queue" and so on
  bool reads_l1 = false;      // a global or local load that may hit there
  bool follows_last = false;  // its warp was the sub-core's last to issue, and did not yield
};

enum class AccessKind : uint8_t {
  load,
  store,
  atomic,
  prefetch,  // of this level's prefetcher; L2 sees those of L1 as loads
  code,      // instructions and constants, in L2
  copy,      // by a copy engine
  warming,   // of L2 before a launch, for work that is not timed; it has no cycle, and counters ignore it
};

// One line of a request at a cache. What bypasses L1 by itself (atomics, TMA, loads with .cg) is seen only in L2.
struct Access {
  Line line;
  Sectors sectors = kAllSectors;
  AccessKind kind = AccessKind::load;
  uint64_t cycle = 0;
  std::optional<Warp> warp;      // that asked, if one did
  bool is_remote = false;        // in L2: passed on by a slice of another partition
  bool hit = false;              // all its sectors are there, or on their way
  bool hits_prefetched = false;  // it is the first to use a line that a prefetch brought
  std::optional<Line> evicted;   // for it; a replacement policy is asked before this is known
};

struct DramRequest {
  Line line;
  Sectors sectors = kAllSectors;
  bool is_write = false;
  uint32_t bank = 0;
  uint64_t row = 0;
  uint64_t arrival = 0;
  std::optional<Warp> warp;  // whose miss it is
  bool is_row_hit = false;
  double delay = 0;  // cycles that the bus would idle before its data
};

// Blocks are placed in clusters. A launch without clusters has clusters of one block.
struct Launch {
  uint32_t id = 0;
  std::array<uint32_t, 3> grid = {1, 1, 1};     // in blocks
  std::array<uint32_t, 3> cluster = {1, 1, 1};  // the same
  uint64_t clusters = 0;                        // numbered with x running fastest
  uint32_t blocks_per_sm = 0;                   // that fit
};

struct SmWithRoom {
  uint32_t sm = 0;
  uint32_t gpc = 0;
  uint32_t warps = 0;  // that are there now
  uint32_t blocks = 0;
};

// The chip since the governor was last asked. A share is of the time, from 0 to 1.
struct Load {
  double now_ns = 0;
  double nanoseconds = 0;
  double mhz = 0;  // that the governor chose last
  double watts = 0;
  double watt_limit = 0;
  double issue_share = 0;
  double tensor_share = 0;
  double l2_share = 0;
  double dram_share = 0;
};

}  // namespace warpglass::policy
