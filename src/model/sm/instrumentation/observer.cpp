#include "model/sm/instrumentation/observer.h"

namespace warpglass {
namespace {

// Shorter waits are the ordinary gaps between instructions, and would bury the others.
constexpr Cycle kShortestWaitShown = 24;

}  // namespace

InstructionTally& InstructionTally::operator+=(const InstructionTally& other) {
  using Tally = InstructionTally;
  for (const auto count : {&Tally::executions, &Tally::threads, &Tally::requests, &Tally::sectors,
                           &Tally::excess_sectors, &Tally::l1_hit_sectors, &Tally::wavefronts, &Tally::conflicts,
                           &Tally::local_requests, &Tally::bulk_bytes, &Tally::caused_stalls, &Tally::idled_lanes})
    this->*count += other.*count;
  for (size_t reason = 0; reason < kStallReasons; ++reason) stall_cycles[reason] += other.stall_cycles[reason];
  warps |= other.warps;
  return *this;
}

Observer::Observer(const LaunchPlan& launch, UnitId sm, int sms, const ObserveOptions& options)
    : launch_(launch),
      sm_(sm),
      is_chosen_(options.most_spans != 0 && sm == options.timeline_sm),
      notes_clock_reads_(options.notes_clock_reads),
      blocks_(kMostBlocksPerSm),
      tally_by_instruction_(launch.trace.info().program.instructions.size()),
      tallies_(1),
      block_spans_{options.most_spans / 2 / sms, {.kind = SpanKind::blocks_left_out, .sm = sm, .start = kNever}},
      warp_spans_{options.most_spans / 2, {.kind = SpanKind::spans_left_out, .sm = sm, .start = kNever}} {}

void Observer::SpanList::add(const Span& span) {
  if (kept.size() < room) return kept.push_back(span);
  if (room == 0) return;
  // A warp's own span comes last and reaches back to its start, which says nothing of where the list ends.
  left_out.start = std::min(left_out.start, span.kind == SpanKind::warp ? span.end : span.start);
  left_out.end = std::max(left_out.end, span.end);
  ++left_out.amount;
}

void Observer::add_span(SpanKind kind, const Warp& warp, Cycle start, Cycle end, uint32_t amount, uint8_t variant) {
  if (is_chosen_) warp_spans_.add({kind, variant, warp.block, warp.number, sm_, start, end, amount});
}

void Observer::block_started(uint8_t slot, uint64_t index, Cycle now) {
  blocks_[slot].span = {.block_slot = slot, .sm = sm_, .start = now, .amount = static_cast<uint32_t>(index)};
  blocks_[slot].warps.assign(launch_.shape().warps_per_block(), {});
}

void Observer::block_ended(uint8_t slot, Cycle time) {
  blocks_[slot].span.end = time;
  block_spans_.add(blocks_[slot].span);
}

void Observer::waited(const Warp& warp, Cycle until, Counter reason) {
  if (until == warp.ready_at) return;
  if (reason == Counter::wgmma_result_waits) reason = Counter::stall_barrier;
  std::vector<Wait>& waits = record_of(warp).waits;
  if (!waits.empty() && waits.back().reason == reason && waits.back().end == warp.ready_at) {
    waits.back().end = until;
  } else {
    waits.push_back({warp.ready_at, until, reason});
  }
}

void Observer::issued(const Warp& warp, Cycle now) {
  const TimedInstruction& instruction = *warp.next;
  WarpRecord& record = record_of(warp);
  waited(warp, now, Counter::stall_not_selected);
  record.first_seen = std::min(record.first_seen, record.waits.empty() ? now : record.waits.front().start);
  charge_waits(warp, instruction);
  count_lanes(warp, instruction);
  record.last = &instruction;
  if (notes_clock_reads_ && instruction.source->reads_clock())
    clock_reads_.push_back({blocks_[warp.block].span.amount, warp.number, instruction.offset, now});
  if (instruction.waiters_stall == Counter::stall_long_scoreboard)
    record.raisers[instruction.write_scoreboard] = {now, &instruction};
  record.mbarrier_scoreboards &= ~(1 << instruction.write_scoreboard);
  if (instruction.action == Action::mbarrier) record.mbarrier_scoreboards |= 1 << instruction.write_scoreboard;
  if (instruction.stall > 1) record.waits.push_back({now + 1, now + instruction.stall, Counter::stall_wait});
}

void Observer::count_lanes(const Warp& warp, const TimedInstruction& instruction) {
  WarpRecord& record = record_of(warp);
  const uint32_t lanes = lane_count(warp.reader.active());
  InstructionTally& tally = tally_of(instruction);
  ++tally.executions;
  tally.threads += lanes;
  tally.warps |= uint64_t{1} << warp.number;
  if (lanes >= record.lanes) {
    record.lanes = lanes;
    record.split = nullptr;
    return;
  }
  if (record.split == nullptr) record.split = record.last;
  tally_of(*record.split).idled_lanes += record.lanes - lanes;
}

void Observer::accessed_cache(const TimedInstruction& instruction, const Access& access, uint32_t sectors) {
  const uint32_t needed = divide_up<uint32_t>(lane_count(access.lanes()) * instruction.access_bytes, kSectorBytes);
  InstructionTally& tally = tally_of(instruction);
  ++tally.requests;
  tally.local_requests += access.space() == Space::local ? 1 : 0;
  tally.sectors += sectors;
  tally.excess_sectors += sectors - std::min(sectors, needed);
}

void Observer::warp_left(const Warp& warp, Cycle now) {
  const WarpRecord& record = record_of(warp);
  if (record.last == nullptr) return;
  charge_waits(warp, *record.last);
  add_span(SpanKind::warp, warp, record.first_seen, std::max(now, warp.ready_at), blocks_[warp.block].span.amount);
}

void Observer::copied(const Warp& warp, const BulkTransfer& transfer, Cycle start, Cycle end) {
  add_span(SpanKind::bulk_copy, warp, start, end, transfer.bytes, static_cast<uint8_t>(transfer.direction));
}

void Observer::multiplied(const Warp& warp, const TimedInstruction& instruction, Cycle start, Cycle end) {
  add_span(SpanKind::wgmma, warp, start, end, instruction.offset);
}

InstructionTally& Observer::tally_of(const TimedInstruction& instruction) {
  uint32_t& position = tally_by_instruction_[&instruction - launch_.program.instructions()];
  if (position == 0) {
    position = tallies_.size();
    tallies_.emplace_back();
  }
  return tallies_[position];
}

void Observer::charge_waits(const Warp& warp, const TimedInstruction& instruction) {
  WarpRecord& record = record_of(warp);
  if (record.waits.empty()) return;
  InstructionTally& tally = tally_of(instruction);
  for (const Wait& wait : record.waits) {
    const auto reason = static_cast<uint8_t>(static_cast<size_t>(wait.reason) - kFirstStall);
    tally.stall_cycles[reason] += wait.end - wait.start;
    charge_cause(record, instruction, wait);
    if (wait.end - wait.start < kShortestWaitShown) continue;
    const bool on_mbarrier =
        wait.reason == Counter::stall_long_scoreboard && (instruction.wait_mask & record.mbarrier_scoreboards) != 0;
    add_span(on_mbarrier ? SpanKind::mbarrier_wait : SpanKind::wait, warp, wait.start, wait.end, instruction.offset,
             reason);
  }
  record.waits.clear();
}

// Of the loads that an instruction waits for, the last to be issued is taken to be the last to end.
void Observer::charge_cause(const WarpRecord& record, const TimedInstruction& waiter, const Wait& wait) {
  const TimedInstruction* cause = nullptr;
  if (wait.reason == Counter::stall_barrier && record.last != nullptr) {
    if (record.last->action == Action::block_sync || record.last->action == Action::cluster_wait) cause = record.last;
  } else if (wait.reason == Counter::stall_long_scoreboard) {
    std::pair<Cycle, const TimedInstruction*> latest = {};
    for_each_bit<uint32_t>(waiter.wait_mask, [&](int index) { latest = std::max(latest, record.raisers[index]); });
    cause = waiter.counted_scoreboard != kNoScoreboard ? &waiter : latest.second;
  }
  if (cause != nullptr) tally_of(*cause).caused_stalls += wait.end - wait.start;
}

Observation Observer::gather(const std::deque<Observer>& observers) {
  Observation observation;
  const std::vector<Instruction>& instructions = observers.front().launch_.trace.info().program.instructions;
  for (size_t index = 0; index < instructions.size(); ++index) {
    InstructionTally sum;
    for (const Observer& observer : observers) {
      if (const uint32_t position = observer.tally_by_instruction_[index]) sum += observer.tallies_[position];
    }
    if (sum.executions != 0) observation.code.push_back({instructions[index].offset, instructions[index].text, sum});
  }
  std::stable_sort(observation.code.begin(), observation.code.end(),
                   [](const InstructionProfile& a, const InstructionProfile& b) { return a.offset < b.offset; });
  for (const Observer& observer : observers) {
    std::ranges::copy(observer.clock_reads_, std::back_inserter(observation.clock_reads));
    for (const SpanList* list : {&observer.block_spans_, &observer.warp_spans_}) {
      observation.spans.insert(observation.spans.end(), list->kept.begin(), list->kept.end());
      if (list->left_out.amount != 0) observation.spans.push_back(list->left_out);
    }
  }
  return observation;
}

}  // namespace warpglass
