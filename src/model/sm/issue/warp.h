#pragma once

#include "model/sm/issue/wake_wheel.h"
#include "model/sm/sm_context.h"

namespace warpglass {

inline uint32_t lane_count(LaneMask lanes) { return std::popcount(lanes); }

enum class WarpState : uint8_t {
  vacant,
  issuing,
  scheduled,      // ready now, or at a known time
  awaits_result,  // a scoreboard or register whose time is not known yet
  awaits_code,
  awaits_constant,
  held,      // by a barrier, fence or sleep that it issued
  draining,  // past its last instruction, with results or stores outstanding
};

// An instruction's effect on the scoreboards when its end is not known at issue.
struct PendingResult {
  const TimedInstruction* instruction = nullptr;
  WarpId warp = 0;
};

// Most instructions touch only the first two of its four host cache lines.
struct alignas(64) Warp {
  WarpReader reader;
  const TimedInstruction* next = nullptr;  // null while it issues, and at the end

  WarpMask bit = 0;
  Cycle ready_at = 0;  // or, while it is blocked, since when
  const TimedInstruction* code = nullptr;
  uint32_t code_line = kNoLine;
  NodeId launch = 0;
  std::array<Counter, 8> scoreboard_stall = {};
  Cycle last_access_done = 0;   // when its shared-memory accesses have passed the data array
  uint8_t unresolved_mask = 0;  // scoreboards that also have raises without a known end
  uint8_t counted_mask = 0;
  WarpState state = WarpState::vacant;
  Counter stall = Counter::stall_wait;  // while it is blocked
  WarpId id = 0;
  uint8_t block = 0;
  uint8_t number = 0;  // in its block
  bool has_ended = false;
  uint32_t unfinished = 0;  // operations that must end before its slot is free

  alignas(64) std::array<Cycle, 8> scoreboard_ready = {};  // when the raises with a known end are all over
  std::array<uint16_t, 8> unresolved = {};
  uint32_t registers = 0;
  Cycle stores_left_at = 0;
};

}  // namespace warpglass
