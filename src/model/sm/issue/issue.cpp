// The cycle loop of an SM, and what its sub-cores do with an instruction.
#include <utility>

#include "model/hosting/sm_policies.h"
#include "model/sm/sm.h"

namespace warpglass {
namespace {

struct Throttle {
  Counter reason;
  Cycle cycles;
};

// The part of a wait that the hardware's counters put down to the pipe.
Throttle throttle_of(const TimedInstruction& instruction, Cycle waited) {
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
  // After its first turn, a busy pipe is open in one cycle of each interval. Counters show it busy for about two thirds
  // of a long wait.
  const Cycle closed = instruction.interval - 1;
  const Cycle first_turn = std::min(waited, closed);
  return {Counter::stall_math_pipe_throttle,
          first_turn + (waited - first_turn) * closed * 2 / 3 / instruction.interval};
}

}  // namespace

Cycle Sm::run(std::span<const Message> arrivals, Cycle end) {
  try {
    return context_.policies != nullptr ? run_cycles<true>(arrivals, end) : run_cycles<false>(arrivals, end);
  } catch (...) {
    failed_node_ = charged_node();
    throw;
  }
}

template <bool kHasPolicies>
inline Cycle Sm::run_cycles(std::span<const Message> arrivals, Cycle end) {
  const Message* arrival = arrivals.data();
  const Message* const no_more = arrival + arrivals.size();
  auto& timers = context_.timers;
  prefetch_for(arrivals, end);
  for (Cycle now = std::min(next_, arrival != no_more ? arrival->time : kNever); now < end;
       now = std::min(next_, arrival != no_more ? arrival->time : kNever)) {
    context_.now = now;
    for (; arrival != no_more && arrival->time == now; ++arrival) receive(*arrival);
    while (!timers.empty() && timers.top().time == now) {
      const Timer timer = timers.top();
      timers.pop();
      fire(timer);
    }
    ready_ |= warps_.wheel.take(now);
    Cycle next = kNever;
    for (WarpMask waiting = ready_; waiting != 0;) {
      const int index = std::countr_zero(waiting) / kSlotsPerSubCore;
      waiting &= ~(WarpMask{0xffff} << index * kSlotsPerSubCore);
      next = std::min(next, issue_from<kHasPolicies>(index));
    }
    if ((warps_.exited | warps_.drained) != 0) collect_ended_warps();
    if (next != now + 1)
      next = std::min({next, warps_.wheel.next(now + 1), timers.empty() ? kNever : timers.top().time});
    next_ = next;
  }
  return next_;
}

// Since the last window the other SMs have pushed this one out of the host's cache. Misses overlap if started together.
void Sm::prefetch_for(std::span<const Message> arrivals, Cycle end) const {
  const WarpMask due = ready_ | (next_ < end ? warps_.wheel.waking_between(next_, end) : 0);
  for_each_bit(due, [&](int id) {
    __builtin_prefetch(&warps_[id], 1);
    __builtin_prefetch(&warps_[id].ready_at, 1);
  });
  if (due != 0) {
    for (size_t byte = 0; byte < sizeof sub_cores_ + sizeof pipes_; byte += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(&sub_cores_) + byte, 1);
  }
  load_store_.l1.prefetch_misses(arrivals);
  for_each_bit(due, [&](int id) { warps_[id].reader.prefetch(); });
}

// The bit of the slot that the policy object picks, or none; `retry` then becomes the time to ask again.
uint32_t Sm::choice_of_policy(int index, Cycle& retry) {
  const SubCore& sub_core = sub_cores_[index];
  const int first_id = index * kSlotsPerSubCore;
  uint32_t candidates = 0;
  for_each_bit<uint32_t>(static_cast<uint16_t>(ready_ >> first_id), [&](int slot) {
    const Cycle open_at = pipes_[index][warps_[first_id + slot].next->pipe];
    retry = std::min(retry, std::max(open_at, context_.now + 1));
    if (open_at <= context_.now) candidates |= 1U << slot;
  });
  if (candidates == 0) return 0;
  const std::optional<int> slot = policies_->pick(index, candidates, {sub_core.by_age.data(), sub_core.warp_count},
                                                  sub_core.stays ? sub_core.last_slot : -1);
  return slot ? 1U << *slot : 0;
}

void Sm::refuse_pick(int slot) const {
  refuse_policy(context_.gpu, context_.gpu.sm.warp_scheduler, fmt::format("picked slot {}, which is not ready", slot));
}

// Warps that found the queue of WGMMAs full enter it in the order that they came, whichever the scheduler prefers.
int Sm::first_in_wgmma_queue(int index, int picked, uint32_t slots) const {
  const int first_id = index * kSlotsPerSubCore;
  Cycle earliest = std::min(warps_[first_id + picked].ready_at, pipes_[index].open_at[static_cast<int>(Pipe::wgmma)]);
  for_each_bit(slots, [&](int slot) {
    if (warps_[first_id + slot].ready_at >= earliest) return;
    earliest = warps_[first_id + slot].ready_at;
    picked = slot;
  });
  return picked;
}

// Returns when the sub-core's other ready warps may next have a chance.
template <bool kHasPolicies>
inline Cycle Sm::issue_from(int index) {
  SubCore& sub_core = sub_cores_[index];
  Pipes& pipes = pipes_[index];
  const Cycle now = context_.now;
  if (sub_core.next_issue > now) return sub_core.next_issue;
  const int first_id = index * kSlotsPerSubCore;
  // Ready warps whose pipe opens at a known time go back on the wheel together, so that nothing looks at them before.
  const auto park = [&](int pipe) {
    const WarpMask waiting = ready_ & WarpMask{sub_core.slots_by_pipe[pipe]} << first_id;
    if (waiting == 0 || pipes.open_at[pipe] - now - 1 >= WakeWheel::kReach - 1) return;
    ready_ &= ~waiting;
    warps_.wheel.add(pipes.open_at[pipe], waiting);
  };
  Cycle retry = kNever;
  uint32_t candidates = static_cast<uint16_t>(ready_ >> first_id);
  if (kHasPolicies && policies_->schedules_warps()) candidates = choice_of_policy(index, retry);
  while (candidates != 0) {
    int slot = std::countr_zero(candidates);
    if ((candidates & (candidates - 1)) != 0) {
      const bool stays = sub_core.stays && (candidates >> sub_core.last_slot & 1) != 0;
      slot = stays ? sub_core.last_slot
                   : scheduler_.pick(candidates, sub_core.last_slot, {sub_core.by_age.data(), sub_core.warp_count});
      if (static_cast<unsigned>(slot) >= kSlotsPerSubCore || (candidates >> slot & 1) == 0) [[unlikely]]
        refuse_pick(slot);
    }
    const auto pipe = static_cast<int>(warps_[first_id + slot].next->pipe);
    if (pipes.open_at[pipe] > now) {
      retry = std::min(retry, pipes.open_at[pipe]);
      candidates &= ~sub_core.slots_by_pipe[pipe];
      park(pipe);
      continue;
    }
    if (pipe == static_cast<int>(Pipe::wgmma)) [[unlikely]]
      slot = first_in_wgmma_queue(index, slot, candidates & sub_core.slots_by_pipe[pipe]);
    const WarpId id = first_id + slot;
    ready_ &= ~(WarpMask{1} << id);
    const bool same_warp = std::exchange(sub_core.last_slot, slot) == slot;
    if (kHasPolicies) policies_->issues(id, same_warp && sub_core.stays);
    issue(sub_core, pipes, id, same_warp);
    if (pipes.open_at[pipe] > now + 1) park(pipe);
    return static_cast<uint16_t>(ready_ >> first_id) != 0 ? sub_core.next_issue : kNever;
  }
  return retry;
}

[[gnu::always_inline]] inline void Sm::issue(SubCore& sub_core, Pipes& pipes, WarpId id, bool same_warp) {
  Warp& warp = warps_[id];
  const TimedInstruction& instruction = *warp.next;
  const Cycle now = context_.now;
  const auto pipe = static_cast<int>(instruction.pipe);
  const WarpReader::Step step = warp.reader.take(instruction.step_words);
  const LaneMask active = warp.reader.active();
  charge(warp.launch);
  InstructionCounts& counts = context_.tenant->instructions;
  ++counts.warp;
  counts.thread += lane_count(step.executing);
  if (step.executing != active) guarded_off_lanes_ += lane_count(active & ~step.executing);

  // Since it was ready, the warp waited for its pipe or for its turn.
  if (pipes.open_at[pipe] > warp.ready_at && instruction.interval > 1) {
    const Throttle throttle = throttle_of(instruction, now - warp.ready_at);
    warps_.delay(warp, warp.ready_at + throttle.cycles, throttle.reason);
  }
  counters[Counter::stall_not_selected] += now - warp.ready_at;
  if (context_.observer != nullptr) [[unlikely]]
    context_.observer->issued(warp, now);
  counters[Counter::stall_wait] += instruction.stall - 1;
  warp.ready_at = now + instruction.stall;

  const std::array<uint8_t, 2>& reads = instruction.bank_reads[same_warp ? 1 : 0];
  sub_core.bank_free = {std::max(sub_core.bank_free[0], now) + reads[0],
                        std::max(sub_core.bank_free[1], now) + reads[1]};
  sub_core.next_issue =
      std::max(now + 1 + operand_lead_, std::max(sub_core.bank_free[0], sub_core.bank_free[1])) - operand_lead_;
  sub_core.stays = scheduler_.greedy && !instruction.yields;

  Cycle start = now;
  if (is_of_kind<PipeKind::queued>(instruction.pipe)) {
    const Cycle slack = Cycle{special_queue_} * instruction.interval;
    Cycle& free = sub_core.queued_pipe_free[kQueuedPipesBefore[pipe]];
    start = std::max(now, free);
    free = start + instruction.interval;
    pipes.open_at[pipe] = std::max(free, slack) - slack;
  } else if (!is_of_kind<PipeKind::none, PipeKind::wgmma, PipeKind::memory>(instruction.pipe)) {
    pipes.open_at[pipe] = now + instruction.interval;
  }
  pipes.busy[pipe] += instruction.interval;
  if (wgmma_.is_running()) yield_to_wgmma(sub_core, pipes, warp, instruction);

  // Moving on may replace the page that holds the step's payload, and an action may release this very warp.
  warp.next = nullptr;
  warp.state = WarpState::issuing;
  if (instruction.action == Action::result_after_latency) {
    warps_.sources_read(id, instruction, start + instruction.latency / 2);
    warps_.result_at(id, instruction, start + instruction.latency);
  } else if (instruction.action != Action::none) {
    perform(id, instruction, step);
  }

  const uint16_t bit = 1 << id % kSlotsPerSubCore;
  sub_core.slots_by_pipe[pipe] &= ~bit;
  if (!warp.reader.advance()) {
    warp.has_ended = true;
    if (warp.state != WarpState::held) warps_.retire(id);
    return;
  }
  const TimedInstruction& next = *(warp.next = warp.code + warp.reader.index());
  sub_core.slots_by_pipe[static_cast<int>(next.pipe)] |= bit;
  if (instruction.pipe == Pipe::branch &&
      (next.offset - instruction.offset > kInstructionBytes || instruction.reconverges ||
       (warp.reader.active() != active && !next.by_registers))) {
    warps_.delay(warp, warp.ready_at + branch_latency_, Counter::stall_branch_resolving);
  }
  if (warp.state != WarpState::held) warps_.schedule(id);
}

// A WGMMA's accumulators pass through the registers' ports, and arithmetic stands still in those cycles.
void Sm::yield_to_wgmma(SubCore& sub_core, Pipes& pipes, Warp& warp, const TimedInstruction& instruction) {
  if (!is_of_kind<PipeKind::arithmetic, PipeKind::queued>(instruction.pipe)) return;
  const Ticks owed = sub_core.owed_to_wgmma + wgmma_turns_per_cycle_ * std::min<int>(instruction.stall, 2);
  const Cycle lost = whole_cycles_in(owed);
  sub_core.owed_to_wgmma = owed % kTicksPerCycle;
  sub_core.next_issue += lost;
  pipes[instruction.pipe] += lost;
  warps_.delay(warp, warp.ready_at + lost, Counter::stall_dispatch);
}

void Sm::perform(WarpId id, const TimedInstruction& instruction, WarpReader::Step step) {
  const Cycle now = context_.now;
  switch (instruction.action) {
    case Action::load:
    case Action::store:
    case Action::atomic:
    case Action::async_copy:
    case Action::remote_store:
      return load_store_.access(id, instruction, step.payload);
    case Action::shuffle:
      return load_store_.shuffle(id, instruction);
    case Action::constant_load:
      return constants_.load(id, instruction, step.payload);
    case Action::async_commit:
    case Action::async_copy_arrive:
      return load_store_.follow_copies(id, instruction, step.payload);
    case Action::mma:
      counters[Counter::tensor_active] += instruction.amount;
      warps_.sources_read(id, instruction, now + instruction.interval);
      return warps_.result_at(id, instruction, now + instruction.latency);
    case Action::wgmma:
      return step.executing != 0 ? wgmma_.issue(id, instruction) : void();
    case Action::bulk_copy:
      return step.executing != 0 ? tma_.issue(id, instruction, step.payload) : void();
    case Action::bulk_commit:
      return step.executing != 0 ? tma_.commit(id, instruction) : void();
    case Action::mbarrier:
      return mbarriers_.execute(id, instruction, step.payload);
    case Action::trigger_dependents:
    case Action::await_prerequisites:
      warps_.sources_read(id, instruction, now);
      warps_.result_at(id, instruction, now);
      return step.executing != 0 ? meet_other_launches(id, instruction.action) : void();
    case Action::unknown: {
      if (instruction.by_registers)
        return warps_.result_at(id, instruction, now + context_.gpu.pipe.arithmetic_latency);
      const Block& block = warps_.block_of(id);
      throw KernelError("block {} warp {} at {}: the model does not know this instruction",
                        to_string(block.launch().shape().grid.position_of(block.index())), warps_[id].number,
                        describe(*instruction.source));
    }
    default:
      if (step.executing != 0) synchronise(id, instruction, step.payload);
  }
}

void Sm::synchronise(WarpId id, const TimedInstruction& instruction, Payload payload) {
  Warp& warp = warps_[id];
  const SmConfig& config = context_.gpu.sm;
  const Cycle after_accesses = std::max(context_.now, warp.last_access_done);
  warps_.sources_read(id, instruction, context_.now + 1);
  const Cycle drain =
      instruction.action == Action::proxy_fence && warp.last_access_done != 0 ? *config.proxy_fence_drain : 0;
  warps_.result_at(id, instruction, std::max(context_.now, warp.last_access_done + drain) + instruction.latency);
  if (const std::optional<BarrierArrival> arrival = payload.take<BarrierArrival>())
    return barriers_.arrive(id, instruction.action, *arrival);
  switch (instruction.action) {
    case Action::block_fence:
      return warps_.delay(warp, after_accesses + config.block_fence_latency, Counter::stall_membar);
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
