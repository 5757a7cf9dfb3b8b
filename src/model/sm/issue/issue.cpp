// The cycle loop of an SM, and what its sub-cores do with an instruction.
#include <utility>

#include "model/hosting/sm_policies.h"
#include "model/sm/issue/sub_core.h"
#include "model/sm/sm.h"

namespace warpglass {
namespace {

struct Throttle {
  Counter reason;
  Cycle cycles;
};

// After its first turn, a busy pipe is open in one cycle of each interval. Counters show it busy for about two thirds
// of a long wait.
[[gnu::always_inline]] inline Throttle math_throttle_of(const TimedInstruction& instruction, Cycle waited) {
  const Cycle closed = instruction.interval - 1;
  if (waited <= closed) return {Counter::stall_math_pipe_throttle, waited};
  const Cycle busy = (waited - closed) * closed * 2 / 3;
  return {Counter::stall_math_pipe_throttle, closed + (closed == 1 ? busy / 2 : busy / instruction.interval)};
}

// The part of a wait that the hardware's counters put down to the pipe.
[[gnu::always_inline]] inline Throttle throttle_of(const TimedInstruction& instruction, Cycle waited) {
  switch (instruction.pipe) {
    case Pipe::wgmma:
      return {Counter::stall_gmma, waited};
    case Pipe::shared_queue:
      return {Counter::stall_mio_throttle, waited};
    case Pipe::global_queue:
      return {Counter::stall_lg_throttle, waited};
    default:
      break;
  }
  // Special registers come through the same queue as shared memory.
  if (instruction.pipe == Pipe::special && instruction.source->op_class == OpClass::special_register)
    return {Counter::stall_mio_throttle, waited};
  return math_throttle_of(instruction, waited);
}

}  // namespace

Cycle Sm::run(std::span<const Message> arrivals, Cycle end) {
  try {
    return context_.policies != nullptr || !picks_oldest_ ? run_cycles<true>(arrivals, end)
                                                          : run_cycles<false>(arrivals, end);
  } catch (...) {
    failed_node_ = charged_node();
    throw;
  }
}

template <bool kAsksPolicies>
inline Cycle Sm::run_cycles(std::span<const Message> arrivals, Cycle end) {
  const Message* arrival = arrivals.data();
  const Message* const no_more = arrival + arrivals.size();
  auto& timers = context_.timers;
  prefetch_last(arrivals, end);
  Cycle next_arrival = arrival != no_more ? arrival->time : kNever;
  for (Cycle now = std::min(next_, next_arrival); now < end; now = std::min(next_, next_arrival)) {
    context_.now = now;
    for (; next_arrival == now; next_arrival = arrival != no_more ? arrival->time : kNever) receive(*arrival++);
    while (!timers.empty() && timers.top().time == now) {
      const Timer timer = timers.top();
      timers.pop();
      fire(timer);
    }
    next_ = kNever;
    if ((warps_.ready |= warps_.wheel.take(now)) != 0) {
#pragma GCC unroll 4
      for (int index = 0; index < kSubCores; ++index) {
        if (static_cast<uint16_t>(warps_.ready >> index * kSlotsPerSubCore) != 0)
          issue_from<kAsksPolicies>(sub_cores_[index], pipes_[index]);
      }
    }
    if ((warps_.exited | warps_.drained) != 0) collect_ended_warps();
    if (next_ != now + 1)
      next_ = std::min({next_, warps_.wheel.next(now + 1), timers.empty() ? kNever : timers.top().time});
  }
  return next_;
}

// The warp that the policy object picks, or none.
WarpMask Sm::choice_of_policy(const SubCore& sub_core, const Pipes& pipes) {
  WarpMask candidates = 0;
  Cycle retry = kNever;
  for_each_bit(warps_.ready & sub_core.warps, [&](int id) {
    const Cycle open_at = pipes.open_at[static_cast<int>(warps_[id].next->pipe)];
    retry = std::min(retry, std::max(open_at, context_.now + 1));
    if (open_at <= context_.now) candidates |= warps_[id].bit;
  });
  const std::optional<int> slot =
      candidates == 0
          ? std::nullopt
          : policies_->pick(static_cast<int>(sub_core.first_id / kSlotsPerSubCore), sub_core.slots_of(candidates),
                            sub_core.by_age.slots(), sub_core.staying != 0 ? sub_core.last_slot() : -1);
  if (!slot) next_ = std::min(next_, retry);
  return slot ? warps_[sub_core.first_id + *slot].bit : 0;
}

WarpId Sm::choice_of_scheduler(const SubCore& sub_core, WarpMask candidates) const {
  const uint32_t slots = sub_core.slots_of(candidates);
  const int slot = scheduler_.pick(slots, sub_core.last_slot(), sub_core.by_age.slots());
  if (static_cast<unsigned>(slot) >= kSlotsPerSubCore || (slots >> slot & 1) == 0) [[unlikely]]
    refuse_policy(context_.gpu, context_.gpu.sm.warp_scheduler,
                  fmt::format("picked slot {}, which is not ready", slot));
  return sub_core.first_id + slot;
}

// A block's warps that found a pipe busy take it in the order that they came. At the WGMMA queue, all warps do.
[[gnu::always_inline]] inline WarpId Sm::first_at_pipe(Cycle open_at, WarpId picked, WarpMask rivals) const {
  const bool is_among_blocks = warps_[picked].next->pipe == Pipe::wgmma;
  const uint8_t block = warps_[picked].block;
  Cycle earliest = std::min(warps_[picked].ready_at, open_at);
  for_each_bit(rivals, [&](int id) {
    if (warps_[id].ready_at >= earliest || (!is_among_blocks && warps_[id].block != block)) return;
    earliest = warps_[id].ready_at;
    picked = id;
  });
  return picked;
}

// Ready warps whose pipe is closed wait together, so that nothing looks at them before it opens.
[[gnu::always_inline]] inline void Sm::park(WarpMask warps, Cycle until) {
  if (warps == 0) return;
  if (until - context_.now < WakeWheel::kReach) {
    warps_.wheel.add(until, warps);
  } else if (until == kNever && context_.policies == nullptr) {
    warps_.behind_closed_pipes |= warps;
  } else {
    return;
  }
  warps_.ready &= ~warps;
}

// Lowers `next_` to when the sub-core's other ready warps may next have a chance.
template <bool kAsksPolicies>
[[gnu::noinline]] void Sm::issue_from(SubCore& sub_core, Pipes& pipes) {
  if (sub_core.next_issue > context_.now) {
    next_ = std::min(next_, sub_core.next_issue);
    return;
  }
  WarpMask candidates = warps_.ready & sub_core.warps;
  if (kAsksPolicies && policies_ && policies_->schedules_warps()) candidates = choice_of_policy(sub_core, pipes);
  Cycle retry = kNever;
  while (candidates != 0) {
    const WarpMask preferred = (candidates & sub_core.staying) != 0 ? sub_core.staying : candidates;
    WarpId id = std::countr_zero(preferred);
    if ((preferred & (preferred - 1)) != 0) {
      id = kAsksPolicies ? choice_of_scheduler(sub_core, preferred)
                         : sub_core.first_id + sub_core.by_age.oldest_of(sub_core.slots_of(preferred));
    }
    const auto pipe = static_cast<int>(warps_[id].next->pipe);
    const Cycle open_at = pipes.open_at[pipe];
    if (open_at > context_.now) {
      retry = std::min(retry, open_at);
      candidates &= ~warps_by_pipe_[pipe];
      park(warps_.ready & sub_core.warps & warps_by_pipe_[pipe], open_at);
      continue;
    }
    if (const WarpMask rivals = candidates & warps_by_pipe_[pipe] & ~warps_[id].bit; rivals != 0) {
      // Another scheduler than the hardware's may mean to hold a warp back.
      if (pipe == static_cast<int>(Pipe::wgmma) || ((!kAsksPolicies || picks_oldest_) && warps_[id].next->interval > 1))
        id = first_at_pipe(open_at, id, rivals);
    }
    Warp& warp = warps_[id];
    if (kAsksPolicies && policies_) policies_->issues(id, sub_core.staying == warp.bit);
    const bool is_plain = warp.next->is_plain && warp.launch == charged_node() && context_.observer == nullptr;
    return is_plain ? issue<true>(sub_core, pipes, warp) : issue<false>(sub_core, pipes, warp);
  }
  next_ = std::min(next_, retry);
}

// A plain instruction, of the launch that is charged and with no observer, needs no call but a last one.
template <bool kIsPlain>
[[gnu::noinline]] void Sm::issue(SubCore& sub_core, Pipes& pipes, Warp& warp) {
  const TimedInstruction& instruction = *warp.next;
  if (!kIsPlain) charge(warp.launch);
  const WarpReader::Step step =
      warp.reader.take(kIsPlain ? instruction.step_words & kStepGuardMask : instruction.step_words);
  InstructionCounts& counts = context_.tenant->instructions;
  ++counts.warp;
  counts.thread += lane_count(step.executing);
  if (step.executing != warp.reader.active()) guarded_off_lanes_ += lane_count(warp.reader.active() & ~step.executing);

  const Cycle now = context_.now;
  const auto pipe = static_cast<size_t>(instruction.pipe);
  Cycle& open_at = pipes.open_at[pipe];
  // Since it was ready, the warp waited for its pipe or for its turn.
  if (open_at > warp.ready_at && instruction.interval > 1) {
    const Throttle throttle =
        kIsPlain ? math_throttle_of(instruction, now - warp.ready_at) : throttle_of(instruction, now - warp.ready_at);
    warps_.delay<!kIsPlain>(warp, warp.ready_at + throttle.cycles, throttle.reason);
  }
  counters[Counter::stall_not_selected] += now - warp.ready_at;
  if (!kIsPlain && context_.observer != nullptr) [[unlikely]]
    context_.observer->issued(warp, now);
  counters[Counter::stall_wait] += Cycle{instruction.stall} - 1;
  warp.ready_at = now + instruction.stall;

  const WarpMask bit = warp.bit;
  const std::array<uint8_t, 2>& reads = instruction.bank_reads[std::exchange(sub_core.last, bit) == bit ? 1 : 0];
  const Cycle even_free = sub_core.bank_free[0] = std::max(sub_core.bank_free[0], now) + reads[0];
  const Cycle odd_free = sub_core.bank_free[1] = std::max(sub_core.bank_free[1], now) + reads[1];
  sub_core.next_issue = std::max(now + 1 + operand_lead_, std::max(even_free, odd_free)) - operand_lead_;
  sub_core.staying = bit & -WarpMask{scheduler_.greedy > instruction.yields};
  warps_.ready &= ~bit;
  warps_by_pipe_[pipe] &= ~bit;

  Cycle start = now;
  if (!kIsPlain && is_of_kind<PipeKind::queued>(instruction.pipe)) {
    const Cycle slack = Cycle{special_queue_} * instruction.interval;
    Cycle& free = sub_core.queued_pipe_free[kQueuedPipesBefore[pipe]];
    start = std::max(now, free);
    free = start + instruction.interval;
    open_at = std::max(free, slack) - slack;
  } else if (kIsPlain || !is_of_kind<PipeKind::none, PipeKind::wgmma, PipeKind::memory>(instruction.pipe)) {
    open_at = now + instruction.interval;
  }
  pipes.busy[pipe] += instruction.interval;
  if (wgmma_.is_running()) yield_to_wgmma<!kIsPlain>(sub_core, open_at, warp, instruction);

  if (!kIsPlain) {
    // Moving on may replace the page that holds the step's payload, and an action may release this very warp.
    warp.next = nullptr;
    warp.state = WarpState::issuing;
    if (instruction.action == Action::result_after_latency) {
      warps_.sources_read(warp.id, instruction, start + instruction.latency / 2);
      warps_.result_at(warp.id, instruction, start + instruction.latency);
    } else if (instruction.action != Action::none) {
      perform(warp.id, instruction, step.executing, step.payload);
    }
  }

  if (const WarpMask others = warps_.ready & sub_core.warps; others != 0) {
    const WarpMask same_pipe = others & warps_by_pipe_[pipe];
    if (open_at > now + 1) park(same_pipe, open_at);
    if ((warps_.ready & others) != 0) next_ = std::min(next_, sub_core.next_issue);
  }
  if (!kIsPlain || !warp.reader.advance_in_run()) return move_on(warp, instruction);
  const TimedInstruction& next = *(warp.next = &instruction + 1);
  warps_by_pipe_[static_cast<int>(next.pipe)] |= bit;
  warps_.schedule_inline(warp, next, now);
}

void Sm::move_on(Warp& warp, const TimedInstruction& issued) {
  const LaneMask active = warp.reader.active();
  warp.next = nullptr;
  if (!warp.reader.advance()) {
    warp.has_ended = true;
    if (warp.state != WarpState::held) warps_.retire(warp.id);
    return;
  }
  const TimedInstruction& next = *(warp.next = warp.code + warp.reader.index());
  warps_by_pipe_[static_cast<int>(next.pipe)] |= warp.bit;
  if (issued.pipe == Pipe::branch && (next.offset - issued.offset > kInstructionBytes || issued.reconverges ||
                                      (warp.reader.active() != active && !next.by_registers))) {
    warps_.delay(warp, warp.ready_at + branch_latency_, Counter::stall_branch_resolving);
  }
  if (warp.state != WarpState::held) warps_.schedule_inline(warp, next, context_.now);
}

// A WGMMA's accumulators pass through the registers' ports, and arithmetic stands still in those cycles.
template <bool kMayBeObserved>
[[gnu::always_inline]] inline void Sm::yield_to_wgmma(SubCore& sub_core, Cycle& open_at, Warp& warp,
                                                      const TimedInstruction& instruction) {
  if (!is_of_kind<PipeKind::arithmetic, PipeKind::queued>(instruction.pipe)) return;
  const Ticks owed = sub_core.owed_to_wgmma + wgmma_turns_per_cycle_ * std::min<int>(instruction.stall, 2);
  const Cycle lost = whole_cycles_in(owed);
  sub_core.owed_to_wgmma = owed % kTicksPerCycle;
  sub_core.next_issue += lost;
  open_at += lost;
  warps_.delay<kMayBeObserved>(warp, warp.ready_at + lost, Counter::stall_dispatch);
}

void Sm::perform(WarpId id, const TimedInstruction& instruction, LaneMask executing, Payload payload) {
  const Cycle now = context_.now;
  switch (instruction.action) {
    case Action::load:
    case Action::store:
    case Action::atomic:
    case Action::async_copy:
    case Action::remote_store:
      return load_store_.access(id, instruction, payload);
    case Action::shuffle:
      return load_store_.shuffle(id, instruction);
    case Action::constant_load:
      return constants_.load(id, instruction, payload);
    case Action::async_commit:
    case Action::async_copy_arrive:
      return load_store_.follow_copies(id, instruction, payload);
    case Action::mma:
      counters[Counter::tensor_active] += instruction.amount;
      context_.tenant->tensor_used_at = now;
      warps_.sources_read(id, instruction, now + instruction.interval);
      return warps_.result_at(id, instruction, now + instruction.latency);
    case Action::wgmma:
      if (executing != 0) wgmma_.issue(id, instruction);
      return barriers_.count_all_but(wgmma_.warps_ahead());
    case Action::bulk_copy:
      return executing != 0 ? tma_.issue(id, instruction, payload) : void();
    case Action::bulk_commit:
      return executing != 0 ? tma_.commit(id, instruction) : void();
    case Action::mbarrier:
      return mbarriers_.execute(id, instruction, payload);
    case Action::trigger_dependents:
    case Action::await_prerequisites:
      warps_.sources_read(id, instruction, now);
      warps_.result_at(id, instruction, now);
      return executing != 0 ? meet_other_launches(id, instruction.action) : void();
    case Action::unknown: {
      if (instruction.by_registers)
        return warps_.result_at(id, instruction, now + context_.gpu.pipe.arithmetic_latency);
      const Block& block = warps_.block_of(id);
      throw KernelError("block {} warp {} at {}: the model does not know this instruction",
                        to_string(block.launch().shape().grid.position_of(block.index())), warps_[id].number,
                        describe(*instruction.source));
    }
    default:
      if (executing != 0) synchronise(id, instruction, payload);
  }
}

void Sm::synchronise(WarpId id, const TimedInstruction& instruction, Payload payload) {
  Warp& warp = warps_[id];
  const SmConfig& config = context_.gpu.sm;
  warps_.sources_read(id, instruction, context_.now + 1);
  const Cycle drain =
      instruction.action == Action::proxy_fence && warp.last_access_done != 0 ? *config.proxy_fence_drain : 0;
  warps_.result_at(id, instruction, std::max(context_.now, warp.last_access_done + drain) + instruction.latency);
  if (const std::optional<BarrierArrival> arrival = payload.take<BarrierArrival>()) {
    const bool is_ahead = instruction.action == Action::block_sync && (wgmma_.warps_ahead() & warp.bit) != 0;
    if (is_ahead && barriers_.would_lap_its_warpgroup(id)) return barriers_.wait_uncounted(id, *arrival);
    return barriers_.arrive(id, instruction.action, *arrival);
  }
  switch (instruction.action) {
    case Action::block_fence:
      return warps_.delay(warp, barriers_.fence() + config.block_fence_latency, Counter::stall_membar);
    case Action::proxy_fence:  // passes through the load/store pipeline
      context_.has_unordered_accesses = true;
      return;
    case Action::gpu_fence:
      return load_store_.l1.fence(id);
    case Action::invalidate_l1:
      return load_store_.l1.invalidate();
    case Action::prefetch_tensor_map:
      return tma_.prefetch_map();
    case Action::sleep: {
      const double nanoseconds = std::min(payload.take<Sleep>().value_or(Sleep{}).nanoseconds, 1000000U);
      return warps_.delay(warp, context_.now + static_cast<Cycle>(nanoseconds * context_.machine.sm_mhz() / 1000),
                          Counter::stall_sleeping);
    }
    case Action::set_registers:
      if (instruction.amount == 0) return;
      claiming_registers_ |= WarpMask{1} << id;
      claimed_registers_[id] = instruction.amount;
      warps_.hold(id, Counter::stall_sleeping);
      // Twice, since a release here may satisfy a warp that was passed over.
      grant_registers(warps_.block_of(id));
      return grant_registers(warps_.block_of(id));
    default:
      return;
  }
}

}  // namespace warpglass
