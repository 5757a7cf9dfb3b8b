#include "model/sm/issue/warp_set.h"

#include <utility>

namespace warpglass {

WarpSet::WarpSet(SmContext& context, const FetchLines& lines)
    : context_(context),
      counters_(context.unit.counters),
      code_(context, FetchCacheId::code, lines.code, context.gpu.fetch.instruction_cache * 1024 / kLineBytes,
            context.gpu.fetch.prefetch_lines),
      operands_(context, FetchCacheId::operands, lines.constants,
                context.gpu.fetch.constant_cache * 1024 / kConstantLineBytes, 0) {}

void WarpSet::start(WarpId id, uint8_t block_slot, uint8_t number, Cycle time) {
  Block& block = context_.blocks[block_slot];
  const TimedProgram& program = block.launch().program;
  Warp& warp = warps_[id] = {.reader = WarpReader(block.reader, number),
                             .bit = WarpMask{1} << id,
                             .ready_at = time,
                             .code = program.instructions(),
                             .id = id};
  warp.launch = block.assignment->node;
  warp.block = block_slot;
  warp.number = number;
  warp.counted_mask = program.counted_scoreboards();
  warp.registers = round_up(block.launch().shape().registers, 8U);
  warp.scoreboard_stall.fill(Counter::stall_short_scoreboard);
  occupied_ |= WarpMask{1} << id;
  for_each_bit<uint32_t>(warp.counted_mask, [&](int scoreboard) {
    auto& ends = recent_ends_[scoreboard];
    if (!ends) ends = std::make_unique<std::array<RecentEnds, kWarpSlots>>();
    (*ends)[id].count = 0;
  });
  if (register_times_[id].size() < program.tracked_registers()) register_times_[id].resize(program.tracked_registers());
  if (!warp.reader.advance()) return retire(id);
  warp.next = warp.code + warp.reader.index();
  schedule(warp);
}

template <bool kMayBeObserved>
[[gnu::always_inline]] inline bool WarpSet::has_scoreboards(Warp& warp, uint32_t wait_mask) {
  if (const uint32_t open = wait_mask & warp.unresolved_mask; open != 0) {
    block(warp.id, WarpState::awaits_result, warp.scoreboard_stall[std::countr_zero(open)]);
    return false;
  }
  for_each_bit(wait_mask, [&](int index) {
    delay<kMayBeObserved>(warp, warp.scoreboard_ready[index], warp.scoreboard_stall[index]);
  });
  return true;
}

// All that needs a call is left to schedule_rare(), so that this saves no registers.
void WarpSet::schedule(Warp& warp) {
  const TimedInstruction& next = *warp.next;
  const bool needs_fetch = next.code_line != warp.code_line && !code_.is_in_use(next.code_line);
  if (needs_fetch || next.has_rare_conditions || context_.observer != nullptr) return schedule_rare(warp);
  warp.code_line = next.code_line;
  if (has_scoreboards<false>(warp, next.wait_mask)) wake_when_ready(warp, context_.now);
}

[[gnu::noinline]] void WarpSet::schedule_rare(Warp& warp) {
  const TimedInstruction& next = *warp.next;
  if (std::exchange(warp.code_line, next.code_line) != next.code_line && !code_.has(next.code_line))
    return block(warp.id, WarpState::awaits_code, Counter::stall_no_instruction);
  if (has_scoreboards<true>(warp, next.wait_mask) && (!next.has_rare_conditions || meets_rare_conditions(warp.id)))
    wake_when_ready(warp, context_.now);
}

[[gnu::noinline]] void WarpSet::wake_by_timer(const Warp& warp) {
  context_.set_timer(warp.ready_at, TimerKind::wake_warp, warp.id);
}

[[gnu::always_inline]] inline bool WarpSet::meets_rare_conditions(WarpId id) {
  const TimedInstruction& next = *warps_[id].next;
  if (next.counted_scoreboard != kNoScoreboard && !meets_count(id, next.counted_scoreboard, next.amount)) return false;
  if (next.by_registers) {
    return has_registers(id, next.result) && std::all_of(next.sources.begin(), next.sources.end(),
                                                         [&](RegisterRange range) { return has_registers(id, range); });
  }
  if (next.constant_line == kNoLine || next.action == Action::constant_load || operands_.has(next.constant_line))
    return true;
  block(id, WarpState::awaits_constant, Counter::stall_imc_miss);
  return false;
}

// Raises end in order, so the ones that may remain are the youngest.
bool WarpSet::meets_count(WarpId id, uint8_t scoreboard, uint32_t most) {
  Warp& warp = warps_[id];
  const Counter reason = warp.scoreboard_stall[scoreboard];
  if (warp.unresolved[scoreboard] > most) {
    block(id, WarpState::awaits_result, reason);
    return false;
  }
  const uint32_t spare = most - warp.unresolved[scoreboard];
  if (spare == 0) {
    delay(warp, warp.scoreboard_ready[scoreboard], reason);
  } else if (const RecentEnds& ends = (*recent_ends_[scoreboard])[id]; spare < std::min(ends.count, kRecentEnds)) {
    delay(warp, ends.times[(ends.count - 1 - spare) % kRecentEnds], reason);
  }
  return true;
}

[[gnu::always_inline]] inline bool WarpSet::has_registers(WarpId id, RegisterRange range) {
  for (int index = range.first; index < range.first + range.count; ++index) {
    const RegisterTime time = register_times_[id][index];
    if (time.unresolved != 0) {
      block(id, WarpState::awaits_result, time.stall);
      return false;
    }
    delay(warps_[id], time.ready, time.stall);
  }
  return true;
}

void WarpSet::write_registers(WarpId id, const TimedInstruction& instruction, Cycle time, int unresolved_change) {
  const bool is_fixed = !is_of_kind<PipeKind::queued>(instruction.pipe) &&
                        (instruction.action == Action::result_after_latency || instruction.action == Action::mma);
  for (int index = instruction.result.first; index < instruction.result.first + instruction.result.count; ++index) {
    RegisterTime& written = register_times_[id][index];
    written = {time, static_cast<uint8_t>(written.unresolved + unresolved_change),
               is_fixed ? Counter::stall_wait : instruction.waiters_stall};
  }
}

PendingResult WarpSet::open(WarpId id, const TimedInstruction& instruction, uint8_t scoreboard) {
  Warp& warp = warps_[id];
  begin_work(id);
  if (scoreboard != kNoScoreboard) {
    ++warp.unresolved[scoreboard];
    warp.unresolved_mask |= 1 << scoreboard;
    warp.scoreboard_stall[scoreboard] = instruction.waiters_stall;
  }
  if (instruction.by_registers) write_registers(id, instruction, 0, 1);
  return {&instruction, id};
}

void WarpSet::resolve(PendingResult result, uint8_t scoreboard, Cycle time) {
  const WarpId id = result.warp;
  Warp& warp = warps_[id];
  if (scoreboard != kNoScoreboard) {
    if (--warp.unresolved[scoreboard] == 0) warp.unresolved_mask &= ~(1 << scoreboard);
    end_raise(id, scoreboard, result.instruction->waiters_stall, time);
  }
  if (result.instruction->by_registers) write_registers(id, *result.instruction, time, -1);
  if (warp.state == WarpState::awaits_result && (warp.next->wait_mask & warp.unresolved_mask) == 0)
    resume(id, context_.now);
  end_work(id);
}

void WarpSet::end_work(WarpId id) {
  if (--warps_[id].unfinished != 0 || warps_[id].state != WarpState::draining) return;
  const ChargeScope charge(context_.unit, warps_[id].launch);
  delay(warps_[id], std::max({context_.now, warps_[id].last_access_done, warps_[id].stores_left_at}),
        Counter::stall_drain);
  warps_[id].state = WarpState::vacant;
  occupied_ &= ~(WarpMask{1} << id);
  drained |= WarpMask{1} << id;
}

void WarpSet::retire(WarpId id) {
  warps_[id].state = WarpState::draining;
  exited |= WarpMask{1} << id;
  begin_work(id);
  end_work(id);
}

void WarpSet::resume(WarpId id, Cycle time) {
  const ChargeScope charge(context_.unit, warps_[id].launch);
  delay(warps_[id], time, warps_[id].stall);
  schedule(id);
}

void WarpSet::release(WarpId id, Cycle time) {
  Warp& warp = warps_[id];
  const ChargeScope charge(context_.unit, warp.launch);
  delay(warp, time, warp.stall);
  if (warp.has_ended) return retire(id);
  if (warp.next != nullptr) return schedule(warp);
  warp.state = WarpState::issuing;
}

void WarpSet::fetched(FetchCacheId cache, uint32_t line) {
  const bool is_code = cache == FetchCacheId::code;
  (is_code ? code_ : operands_).fill(line);
  for_each_bit(occupied_, [&](int id) {
    Warp& warp = warps_[id];
    if (is_code ? warp.state == WarpState::awaits_code && warp.code_line == line
                : warp.state == WarpState::awaits_constant && warp.next->constant_line == line) {
      // The line counts as used now, which starts the prefetch of those after it.
      if (is_code) warp.code_line = kNoLine;
      resume(id, context_.now);
    }
  });
}

}  // namespace warpglass
