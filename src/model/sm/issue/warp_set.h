#pragma once

#include <memory>
#include <utility>

#include "model/sm/fetch/fetch_cache.h"
#include "model/sm/instrumentation/observer.h"
#include "model/sm/issue/wake_wheel.h"
#include "model/sm/issue/warp.h"

namespace warpglass {

// The warps of an SM, and when each may issue. A warp is looked at only when something that it waits for happens.
//
// The control bits are the interlock: a stall count, and scoreboards to wait for. Instructions of an imported trace
// have none, and wait for the registers that they name instead.
class WarpSet {
 public:
  WarpSet(SmContext& context, const FetchLines& lines);

  Warp& operator[](WarpId id) { return warps_[id]; }
  const Warp& operator[](WarpId id) const { return warps_[id]; }
  Block& block_of(WarpId id) { return context_.blocks[warps_[id].block]; }

  void start(WarpId id, uint8_t block_slot, uint8_t number, Cycle time);

  // Works out when the warp's next instruction may issue, and files it for then.
  void schedule(WarpId id) { schedule(warps_[id]); }
  void schedule(Warp& warp);
  // The same, with no call for an instruction that waits for nothing but the stall count.
  [[gnu::always_inline]] void schedule_inline(Warp& warp, const TimedInstruction& next, Cycle now) {
    if (next.code_line != warp.code_line || next.has_conditions) return schedule(warp);
    wake_when_ready(warp, now);
  }

  template <bool kMayBeObserved = true>
  [[gnu::always_inline]] void delay(Warp& warp, Cycle until, Counter reason) {
    const Cycle later = std::max(until, warp.ready_at);
    counters_[reason] += later - warp.ready_at;
    if (kMayBeObserved && context_.observer != nullptr) [[unlikely]]
      context_.observer->waited(warp, later, reason);
    warp.ready_at = later;
  }

  // The instruction that is issuing has read its sources, or has its result, at this time.
  void sources_read(WarpId id, const TimedInstruction& instruction, Cycle time) {
    const bool is_cached = instruction.pipe == Pipe::global_queue;
    end_raise(id, instruction.read_scoreboard, is_cached ? instruction.waiters_stall : Counter::stall_short_scoreboard,
              time);
  }
  void result_at(WarpId id, const TimedInstruction& instruction, Cycle time) {
    end_raise(id, instruction.write_scoreboard, instruction.waiters_stall, time);
    if (instruction.by_registers) write_registers(id, instruction, time, 0);
  }

  // The same where the time is not known yet. `scoreboard` is the instruction's write or read scoreboard.
  PendingResult open(WarpId id, const TimedInstruction& instruction, uint8_t scoreboard);
  void resolve(PendingResult result, uint8_t scoreboard, Cycle time);
  PendingResult open(WarpId id, const TimedInstruction& instruction) {
    return open(id, instruction, instruction.write_scoreboard);
  }
  void resolve(PendingResult result, Cycle time) { resolve(result, result.instruction->write_scoreboard, time); }

  // Something that no scoreboard covers keeps the warp's slot taken.
  void begin_work(WarpId id) { ++warps_[id].unfinished; }
  void end_work(WarpId id);

  // Called while it issues: the warp goes no further until it is released.
  void hold(WarpId id, Counter reason) { block(id, WarpState::held, reason); }
  void release(WarpId id, Cycle time);

  // The stream has ended and nothing holds the warp.
  void retire(WarpId id);

  void fetched(FetchCacheId cache, uint32_t line);
  FetchCache& code_cache() { return code_; }
  FetchCache& operand_cache() { return operands_; }

  // These only warm the host's cache.
  void prefetch_members() const;
  void prefetch_warp(WarpId id) const;

  // For a pipe that had no time to open at, and now has one.
  void pipe_reopened() { ready |= std::exchange(behind_closed_pipes, 0); }

  WarpMask ready = 0;
  WarpMask behind_closed_pipes = 0;  // and so not looked at, though ready
  WakeWheel wheel;
  // For the SM to collect: warps that have just left their barriers for good, and ones whose slots are free.
  WarpMask exited = 0;
  WarpMask drained = 0;

 private:
  static constexpr uint32_t kRecentEnds = 16;

  // The last few ends of a scoreboard whose count matters.
  struct RecentEnds {
    std::array<Cycle, kRecentEnds> times = {};
    uint32_t count = 0;
  };

  struct RegisterTime {
    Cycle ready : 48 = 0;
    uint8_t unresolved : 8 = 0;
    Counter stall : 8 = {};
  };

  void block(WarpId id, WarpState state, Counter reason) {
    warps_[id].state = state;
    warps_[id].stall = reason;
  }

  void end_raise(WarpId id, uint8_t scoreboard, Counter stall, Cycle time) {
    if (scoreboard == kNoScoreboard) return;
    Warp& warp = warps_[id];
    if (time > warp.scoreboard_ready[scoreboard]) {
      warp.scoreboard_ready[scoreboard] = time;
      if ((warp.unresolved_mask >> scoreboard & 1) == 0) warp.scoreboard_stall[scoreboard] = stall;
    }
    if ((warp.counted_mask >> scoreboard & 1) != 0) {
      RecentEnds& ends = (*recent_ends_[scoreboard])[id];
      ends.times[ends.count++ % kRecentEnds] = warp.scoreboard_ready[scoreboard];
    }
  }

  [[gnu::always_inline]] void wake_when_ready(Warp& warp, Cycle now) {
    const Cycle time = warp.ready_at = std::max(warp.ready_at, now + 1);
    warp.state = WarpState::scheduled;
    if (time - now >= WakeWheel::kReach) [[unlikely]]
      return wake_by_timer(warp);
    wheel.add(time, warp.bit);
  }

  template <bool kMayBeObserved>
  bool has_scoreboards(Warp& warp, uint32_t wait_mask);
  void schedule_rare(Warp& warp);
  void wake_by_timer(const Warp& warp);
  bool meets_rare_conditions(WarpId id);
  bool meets_count(WarpId id, uint8_t scoreboard, uint32_t most);
  bool has_registers(WarpId id, RegisterRange range);
  void write_registers(WarpId id, const TimedInstruction& instruction, Cycle time, int unresolved_change);
  void resume(WarpId id, Cycle time);

  SmContext& context_;
  Counters& counters_;
  FetchCache code_;
  FetchCache operands_;
  std::array<Warp, kWarpSlots> warps_;
  // Made only for programs that need them.
  std::array<std::unique_ptr<std::array<RecentEnds, kWarpSlots>>, 8> recent_ends_;  // by scoreboard
  std::array<std::vector<RegisterTime>, kWarpSlots> register_times_;
  WarpMask occupied_ = 0;
};

}  // namespace warpglass
