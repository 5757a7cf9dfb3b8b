#include "model/sm/synchronisation/mbarriers.h"

#include "model/sm/synchronisation/cluster_link.h"

namespace warpglass {

Mbarriers::Mbarriers(SmContext& context, WarpSet& warps)
    : context_(context),
      warps_(warps),
      latency_(context.gpu.sm.mbarrier_latency),
      wake_latency_(context.gpu.sm.mbarrier_wake_latency),
      barriers_(context.blocks.size()) {}

Mbarriers::Barrier& Mbarriers::find(uint8_t block, uint32_t address) {
  for (Barrier& barrier : barriers_[block]) {
    if (barrier.offset == (address & kSharedOffsetMask)) return barrier;
  }
  return barriers_[block].emplace_back(Barrier{address & kSharedOffsetMask});
}

void Mbarriers::execute(WarpId id, const TimedInstruction& instruction, Payload payload) {
  const uint8_t block = warps_[id].block;
  Cycle start = context_.now;
  while (const std::optional<MbarrierEvent> event = payload.take<MbarrierEvent>()) {
    start = port_.take(context_.now, to_ticks(context_.gpu.sm.mbarrier_interval));
    if (event->action != MbarrierAction::wait && event->action != MbarrierAction::wait_parity) {
      // An arrival releases what the warp wrote to shared memory before it.
      apply(block, *event, std::max(start + latency_ / 2, warps_[id].last_access_done));
    } else if (Barrier& barrier = find(block, event->address); barrier.satisfies(*event)) {
      const bool is_latest = event->action == MbarrierAction::wait_parity || barrier.phases_ended == event->count;
      if (is_latest && barrier.phase_ended_at + wake_latency_ > start + latency_)
        start = barrier.phase_ended_at + wake_latency_ - latency_;
    } else {
      // Without control bits nothing would wait for the predicate, so the warp itself does.
      if (instruction.by_registers) warps_.hold(id, Counter::stall_long_scoreboard);
      barrier.sleepers.push_back({warps_.open(id, instruction), *event});
    }
  }
  warps_.sources_read(id, instruction, context_.now + latency_ / 3);
  warps_.result_at(id, instruction, start + latency_);
  if (instruction.by_registers && instruction.source->has("PHASECHK"))
    warps_.delay(warps_[id], start + latency_, Counter::stall_long_scoreboard);
}

void Mbarriers::apply_all(uint8_t block, Payload& payload, Cycle time) {
  while (const std::optional<MbarrierEvent> event = payload.take<MbarrierEvent>()) apply(block, *event, time);
}

void Mbarriers::complete_bytes(uint8_t block, uint32_t cluster_address, uint32_t bytes, Cycle time) {
  apply(block, {.address = cluster_address, .bytes = static_cast<int32_t>(-bytes)}, time);
}

void Mbarriers::apply(uint8_t block, const MbarrierEvent& event, Cycle time) {
  const Block& from = context_.blocks[block];
  if (event.action != MbarrierAction::update || rank_in(event.address) == from.assignment->rank ||
      !from.launch().shape().cluster) {
    return update(find(block, event.address), event, time);
  }
  send_to_block(context_, from, rank_in(event.address), event.address, time,
                {.tag = MessageTag(event.bytes),
                 .amount = static_cast<uint16_t>(event.count),
                 .kind = MessageKind::remote_update});
}

void Mbarriers::receive(const Message& update_message) {
  const int block = addressee_of(context_, update_message);
  if (block < 0) return;
  const auto bytes = static_cast<int32_t>(number_of(update_message.tag));
  Cycle time = context_.now + context_.gpu.crossbar.remote_shared_latency;
  if (update_message.kind == MessageKind::multicast_data)
    time = context_.receive(divide_up<uint32_t>(-bytes, kSectorBytes), divide_up<uint32_t>(-bytes, kLineBytes));
  update(find(block, shared_offset_in(update_message)), {.count = update_message.amount, .bytes = bytes}, time);
}

void Mbarriers::update(Barrier& barrier, const MbarrierEvent& event, Cycle time) {
  barrier.last_update = std::max(barrier.last_update, time);
  if (event.action == MbarrierAction::init) {
    barrier.initialised = true;
    barrier.expected = barrier.pending = event.count;
    barrier.bytes = 0;
    barrier.phase_bit = event.bytes & 1;
  } else {
    barrier.bytes += event.bytes;
    barrier.pending -= event.count;
    // Arrivals that were summed over lanes may end several phases.
    if (barrier.initialised && barrier.expected > 0 && barrier.pending <= 0 && barrier.bytes == 0) {
      const int64_t phases = 1 - barrier.pending / barrier.expected;
      barrier.pending += phases * barrier.expected;
      barrier.phase_bit ^= phases & 1;
      barrier.phases_ended += phases;
      barrier.phase_ended_at = barrier.last_update;
    }
  }
  std::erase_if(barrier.sleepers, [&](const Sleeper& sleeper) {
    if (!barrier.satisfies(sleeper.wait)) return false;
    const WarpId id = sleeper.result.warp;
    const Cycle woken = barrier.last_update + wake_latency_;
    warps_.resolve(sleeper.result, woken);
    if (sleeper.result.instruction->by_registers && warps_[id].state == WarpState::held) warps_.release(id, woken);
    return true;
  });
}

std::string Mbarriers::describe_waits(WarpId id) const {
  std::string text;
  for (const Barrier& barrier : barriers_[warps_[id].block]) {
    for (const Sleeper& sleeper : barrier.sleepers) {
      if (sleeper.result.warp != id) continue;
      text += !barrier.initialised
                  ? fmt::format("; the mbarrier at {:#x} was never initialised", barrier.offset)
                  : fmt::format("; the mbarrier at {:#x} is in phase {} with {} arrivals and {} bytes outstanding",
                                barrier.offset, barrier.phases_ended, barrier.pending, barrier.bytes);
    }
  }
  return text;
}

}  // namespace warpglass
