#include "model/sm/load_store/load_store_unit.h"

#include "model/hosting/sm_policies.h"
#include "model/memory/spin_wait_monitor.h"
#include "model/sm/instrumentation/run_ahead.h"

namespace warpglass {
namespace {

constexpr uint64_t kLocalLines = 2 * number_of(kFirstPrivateLine);
constexpr int kLocalLinesPerWarpShift = 17;

// One instruction at a time is coalesced on a thread.
thread_local CoalescedAccess coalesced;

// As when the rows of a swizzled tile are wider than a line.
bool is_far_apart(const Access& destination) {
  const Address first = destination.address(std::countr_zero(destination.lanes()));
  const Address last = destination.address(std::bit_width(destination.lanes()) - 1);
  return std::max(first, last) - std::min(first, last) >= kWarpLanes * 16;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(SmContext& context, WarpSet& warps, Mbarriers& mbarriers, SubCorePipes& pipes,
                             const WgmmaUnit& wgmma, uint32_t carveout_bytes)
    : results(context, warps, mbarriers),
      l1(context, warps, results, pipes, carveout_bytes),
      remote(context, results, l1),
      context_(context),
      warps_(warps),
      mbarriers_(mbarriers),
      pipes_(pipes),
      wgmma_(wgmma),
      shared_latency_(context.gpu.l1.shared_latency),
      hit_latency_(context.gpu.l1.hit_latency),
      wavefront_interval_(context.gpu.l1.wavefront_interval),
      queue_depth_(context.gpu.l1.queue),
      tags_per_cycle_(context.gpu.l1.tags_per_cycle),
      caches_global_(context.gpu.l1.caches_global),
      scattered_copy_time_(ticks_in(context.gpu.l1.scattered_copy_cycles)),
      empty_access_time_(ticks_in(context.gpu.l1.empty_access_cycles)),
      load_fill_time_(ticks_in(context.gpu.l1.load_fill_cycles)),
      banks_(context.gpu.l1.shared_banks) {}

// Passes the instruction through its sub-core's queue, and returns its last cycle in the data array.
Cycle LoadStoreUnit::enter(WarpId id, const TimedInstruction& instruction, uint32_t cycles, bool needs_data_array) {
  SubCoreQueue& queue = queues_[id / kSlotsPerSubCore];
  context_.has_unordered_accesses = true;
  const Cycle reading = std::max(context_.now, queue.operands_read);
  queue.operands_read = reading + std::max<Cycle>(instruction.interval, wavefront_interval_ * cycles);
  // Booked now rather than when its operands are read, so that one sub-core's delay leaves no hole for the others.
  const Cycle start =
      std::max(reading, needs_data_array ? context_.data_array.take(context_.now, to_ticks(cycles))
                                         : queue.departures[(queue.count - 1) % queue.departures.size()]);
  queue.departures[queue.count++ % queue.departures.size()] = start;

  Pipes& pipes = pipes_[id / kSlotsPerSubCore];
  pipes[Pipe::shared_queue] = queue.departures[(queue.count - queue_depth_) % queue.departures.size()];
  if (!l1.is_backed_up()) pipes[Pipe::global_queue] = pipes[Pipe::shared_queue];
  warps_.sources_read(id, instruction, start + instruction.interval + context_.gpu.l1.release_latency);
  return start + cycles - 1;
}

inline void LoadStoreUnit::count_wavefronts(const TimedInstruction& instruction, SharedBanks::Cost cost) {
  context_.count(Counter::shared_wavefronts, cost.wavefronts);
  context_.count(Counter::shared_conflicts, cost.conflicts);
  if (context_.observer == nullptr) [[likely]]
    return;
  InstructionTally& tally = context_.observer->tally_of(instruction);
  tally.wavefronts += cost.wavefronts;
  tally.conflicts += cost.conflicts;
}

void LoadStoreUnit::shuffle(WarpId id, const TimedInstruction& instruction) {
  count_wavefronts(instruction, {.wavefronts = 1});
  warps_.result_at(id, instruction, enter(id, instruction, 1) + instruction.latency);
}

void LoadStoreUnit::access(WarpId id, const TimedInstruction& instruction, Payload payload) {
  if (instruction.action == Action::remote_store) mbarriers_.apply_all(warps_[id].block, payload, context_.now);
  if (payload.next_kind() != EventKind::access) {
    // It touches nothing, so no WGMMA holds it up, but it still ends after those before it.
    wait_for_port(id, empty_access_time_);
    const Cycle done = enter(id, instruction, 1, !wgmma_.is_running()) + shared_latency_;
    return instruction.pipe == Pipe::global_queue ? results.answer(results.begin(id, instruction), done)
                                                  : warps_.result_at(id, instruction, done);
  }
  // If any lane goes to another block, the lanes for this one take the same way.
  bool goes_remote = instruction.action == Action::remote_store;
  if (instruction.is_generic) {
    for (Payload ahead = payload; const std::optional<Access> access = ahead.take_access();)
      goes_remote |= access->space() == Space::remote_shared;
  }
  while (const std::optional<Access> access = payload.take_access()) {
    if ((goes_remote && access->space() == Space::shared) || access->space() == Space::remote_shared) {
      access_remote(id, instruction, *access, payload);
    } else if (access->space() == Space::shared) {
      access_shared(id, instruction, *access);
    } else {
      access_cached(id, instruction, *access, payload);
    }
  }
}

void LoadStoreUnit::access_shared(WarpId id, const TimedInstruction& instruction, const Access& access) {
  const SharedBanks::Cost cost = banks_.cost(access, instruction);
  count_wavefronts(instruction, cost);
  const Cycle last = enter(id, instruction, cost.wavefronts);
  warps_[id].last_access_done = last;
  warps_.result_at(id, instruction,
                   last + shared_latency_ + (instruction.is_matrix ? cost.conflicts : cost.wavefronts - 1));
}

void LoadStoreUnit::access_remote(WarpId id, const TimedInstruction& instruction, const Access& access, Payload& rest) {
  const uint32_t entry = results.begin(id, instruction);
  const Cycle sent = remote.request(id, warps_.block_of(id), access, instruction, entry, enter(id, instruction, 1));
  // The pipeline is in order, so what follows waits until the last packet has left.
  context_.data_array.take(context_.now, to_ticks(sent - std::min(sent, context_.data_array.free_at())));
  if (instruction.action != Action::load) warps_.sources_read(id, instruction, sent);
  mbarriers_.apply_all(warps_[id].block, rest, sent + shared_latency_);
  results.answer(entry, sent);
}

// A copy that bypasses L1 has nowhere to wait, so it stays in its sub-core's queue, and keeps its registers, until the
// SM's port has room for its requests. It shares the tag stage with commits and accesses of no lane.
void LoadStoreUnit::wait_for_port(WarpId id, Ticks time) {
  const Cycle turn = context_.tag_stage.take(context_.now, time);
  Cycle& operands_read = queues_[id / kSlotsPerSubCore].operands_read;
  operands_read = std::max(operands_read, turn - std::min<Cycle>(turn, *context_.gpu.l1.port_backlog));
}

// Returns a copy's cycles in the data array. Its write to shared memory comes when its data does, and is booked here.
// One that L1 keeps is also read from there.
uint32_t LoadStoreUnit::pass_copy(WarpId id, const TimedInstruction& instruction, const Access& source, Payload& rest,
                                  uint32_t tag_cycles) {
  const std::optional<Access> destination = rest.take_access();
  const SharedBanks::Cost cost = destination ? banks_.cost(*destination, instruction) : SharedBanks::Cost{};
  count_wavefronts(instruction, cost);
  if (instruction.bypasses_l1) {
    const bool writes = destination && destination->lanes() != 0;
    if (writes && (source.lanes() & ~destination->lanes()) == 0) coalesced.split_by_destination(source, *destination);
    const bool scatters = writes && !coalesced.is_split() && is_far_apart(*destination);
    wait_for_port(id, context_.request_time * coalesced.lines().size() + (scatters ? scattered_copy_time_ : Ticks()));
  }
  const Ticks write_time = passes_wgmma(instruction) ? Ticks() : load_fill_time_ * (cost.wavefronts - cost.conflicts);
  const uint32_t read_cycles = instruction.bypasses_l1 ? 0 : banks_.cost(source, instruction).wavefronts;
  const auto cycles = static_cast<uint32_t>(whole_cycles_in(write_time)) + read_cycles;
  if (cycles >= tag_cycles) context_.data_array.take(context_.now, write_time % kTicksPerCycle);
  return std::max(tag_cycles, cycles) + cost.conflicts;
}

void LoadStoreUnit::access_cached(WarpId id, const TimedInstruction& instruction, const Access& access, Payload& rest) {
  if (access.space() == Space::local) {
    coalesced.of_local(access, instruction.access_bytes,
                       kLocalLines + ((Address{context_.unit.id()} * kWarpSlots + id) << kLocalLinesPerWarpShift));
  } else {
    coalesced.of_global(access, instruction.access_bytes);
  }
  if (context_.policies != nullptr) [[unlikely]]
    context_.policies->begin_access(id, instruction.offset);
  if (!instruction.bypasses_l1) l1.prefetch_sets(coalesced.lines());
  uint32_t sectors = 0;
  for (const LineAccess& line : coalesced.lines()) sectors += sector_count(line.sectors);
  // A load reads the same banks that shared memory does.
  const bool reads_banks = instruction.action == Action::load && access.space() == Space::global;
  const uint32_t wavefronts =
      reads_banks ? std::max<uint32_t>(banks_.cost(access, instruction).wavefronts, instruction.access_bytes / 16 * 4)
                  : divide_up(sectors, 4U);
  const auto tag_cycles = divide_up<uint32_t>(coalesced.lines().size(), tags_per_cycle_);
  const bool is_copy = instruction.action == Action::async_copy;
  const uint32_t cycles = is_copy ? pass_copy(id, instruction, access, rest, tag_cycles) : wavefronts;
  Cycle last = enter(id, instruction, cycles, !passes_wgmma(instruction));
  // Its lines are looked up while others use the data array.
  if (!is_copy) last = std::max(last, context_.tag_stage.take(context_.now, to_ticks(tag_cycles)) + tag_cycles - 1);
  const Cycle start = last + 1 - cycles;
  // L1 counts as busy for the longer of its two stages.
  const uint32_t busy = std::max(cycles, tag_cycles);
  context_.count(Counter::busy_l1, busy - cycles);
  context_.count(Counter::l1_conflicts, busy - std::min(busy, divide_up(sectors, 4U)));

  const bool has_result = instruction.action != Action::store && instruction.returns_value;
  uint32_t entry = has_result ? results.begin(id, instruction) : kNoItem;
  if (context_.observer != nullptr) [[unlikely]]
    context_.observer->accessed_cache(instruction, access, sectors);
  if (const RunAhead* const run_ahead = context_.tenant->run_ahead; run_ahead && run_ahead->covers(instruction))
      [[unlikely]]
    entry = results.run_ahead(entry, last + shared_latency_);
  if (instruction.action == Action::store) {
    context_.count(access.space() == Space::local ? Counter::l1_local_store_sectors : Counter::l1_store_sectors,
                   sectors);
    write_lines(id, instruction, access.space(), start);
  } else if (instruction.action == Action::atomic) {
    change_lines(id, instruction, access, entry, start);
  } else {
    context_.count(access.space() == Space::local ? Counter::l1_local_load_sectors : Counter::l1_load_sectors, sectors);
    read_lines(instruction, access.space(), entry, start);
  }
  if (instruction.is_strong || instruction.action == Action::atomic)
    meet_through_memory(id, instruction, access, rest, entry, start);
  if (has_result) results.answer(entry, last + hit_latency_ + cycles - 1);
}

void LoadStoreUnit::read_lines(const TimedInstruction& instruction, Space space, uint32_t entry, Cycle start) {
  const bool bypasses = space == Space::global && (instruction.bypasses_l1 || !caches_global_);
  const uint16_t amount = instruction.prefetches_line ? kFillsWholeLine : 0;
  L1Cache::Hits hits;
  for (const LineAccess& line : coalesced.lines()) {
    if (bypasses) {
      // The hardware repeats a reply for each reader of half sectors. The LRC does that only for one of one sector.
      const bool reads_halves =
          coalesced.is_split() && sector_count(line.sectors) > 1 && line.partly_covered(instruction.access_bytes) != 0;
      l1.read_through(line, MessageKind::read, reads_halves ? amount | kBypassesLrc : amount, entry, start,
                      instruction.action != Action::async_copy);
    } else {
      const L1Cache::Hits found = l1.read(line, entry, start, amount);
      hits = {hits.all + found.all, hits.pending + found.pending};
    }
  }
  if (context_.observer != nullptr) [[unlikely]]
    context_.observer->tally_of(instruction).l1_hit_sectors += hits.all;
  if (space != Space::global) return;
  context_.count(Counter::l1_load_hits, hits.all);
  context_.count(Counter::l1_load_pending_hits, hits.pending);
}

void LoadStoreUnit::write_lines(WarpId id, const TimedInstruction& instruction, Space space, Cycle start) {
  const bool is_local = space == Space::local;
  for (const LineAccess& line : coalesced.lines()) {
    const SectorMask partial =
        line.partly_covered(is_local ? std::min<uint32_t>(instruction.access_bytes, 4) : instruction.access_bytes);
    if (is_local) {
      l1.keep_written(line.line, line.sectors);
    } else if (partial != line.sectors && caches_global_ && !instruction.bypasses_l1) {
      context_.count(Counter::l1_store_hits, l1.keep_written(line.line, line.sectors & ~partial));
    }
    if (partial == line.sectors && !instruction.is_strong && l1.joins_last_store(line, start)) continue;
    l1.write(line, MessageKind::write, partial, id, start);
  }
}

void LoadStoreUnit::change_lines(WarpId id, const TimedInstruction& instruction, const Access& access, uint32_t entry,
                                 Cycle start) {
  for (const LineAccess& line : coalesced.lines()) {
    const uint32_t repeats = line.lanes == 1 || (access.is_strided() && access.stride() != 0)
                                 ? 1
                                 : most_lanes_on_one_address(access, number_of(line.line));
    const uint32_t passes = std::min<uint32_t>(line.lanes, sector_count(line.sectors) * repeats) *
                            (repeats > 1 && instruction.is_float ? *context_.gpu.l2.float_atomic_passes : 1);
    if (instruction.returns_value) {
      l1.read_through(line, MessageKind::atomic, passes, entry, start, true);
    } else {
      l1.write(line, MessageKind::reduction, passes, id, start);
    }
  }
}

// Tells the spin-wait monitor of the polls that this instruction ends, and of its stores to words that others poll.
void LoadStoreUnit::meet_through_memory(WarpId id, const TimedInstruction& instruction, const Access& access,
                                        Payload& rest, uint32_t entry, Cycle start) {
  const std::vector<Address>& awaited = warps_.block_of(id).launch().trace.info().awaited_words;
  if (awaited.empty() || access.space() != Space::global) return;
  const UnitId monitor = context_.machine.spin_wait_monitor();
  const Cycle arrival = start + SpinWaitMonitor::distance(context_.machine);
  bool polls = false;
  while (const std::optional<StoreWait> wait = rest.take<StoreWait>()) {
    if (entry == kNoItem) continue;
    polls = true;
    results.expect(entry);
    context_.unit.send(monitor, arrival, SpinWaitMonitor::poll(*wait, MessageTag(entry)));
  }
  if (instruction.action != Action::store && instruction.action != Action::atomic) return;
  for_each_bit(access.lanes(), [&](int lane) {
    const Address word = access.address(lane) & ~Address{3};
    if (!std::binary_search(awaited.begin(), awaited.end(), word)) return;
    if (polls) return results.tell_spin_wait_monitor_at_end(entry, word);
    context_.unit.send(monitor, arrival, {.address = carrying(word), .kind = MessageKind::store_seen});
  });
}

void LoadStoreUnit::follow_copies(WarpId id, const TimedInstruction& instruction, Payload payload) {
  const uint32_t entry = results.begin(id, instruction);
  while (const std::optional<MbarrierEvent> event = payload.take<MbarrierEvent>()) {
    if (event->action == MbarrierAction::update) {
      results.update_mbarrier_at_end(entry, *event);
    } else {
      mbarriers_.apply(warps_[id].block, *event, context_.now);
    }
  }
  wait_for_port(id, empty_access_time_);
  results.answer(entry, enter(id, instruction, 1, false) + shared_latency_);
}

}  // namespace warpglass
