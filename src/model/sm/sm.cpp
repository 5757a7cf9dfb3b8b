#include "model/sm/sm.h"

#include <utility>

#include "gpu/shared_capacity.h"
#include "model/hosting/sm_policies.h"
#include "model/sm/issue/sub_core.h"

namespace warpglass {

Sm::Sm(const Machine& machine, UnitId id, std::span<const LaunchPlan> /*launches*/, const FetchLines& lines,
       std::span<const BlockAssignment> assignments)
    : Unit(id),
      context_(*this, machine),
      scheduler_(machine.warp_scheduler),
      picks_oldest_(*machine.gpu.sm.warp_scheduler == "greedy_oldest"),
      branch_latency_(machine.gpu.sm.branch_latency),
      operand_lead_(machine.gpu.sm.operand_lead),
      special_queue_(machine.gpu.pipe.special_queue),
      wgmma_turns_per_cycle_(ticks_in(1 / (1 - machine.gpu.tensor.wgmma_dispatch_share) - 1)),
      sub_cores_(kSubCores),
      warps_(context_, lines),
      mbarriers_(context_, warps_),
      barriers_(context_, warps_),
      load_store_(context_, warps_, mbarriers_, pipes_, wgmma_, largest_carveout(machine.gpu.l1)),
      constants_(context_, warps_, lines),
      wgmma_(context_, warps_, pipes_),
      tma_(context_, warps_, mbarriers_),
      assignments_(assignments),
      next_sub_core_(static_cast<uint32_t>(context_.phase() * kSubCores)),
      policies_(SmPolicies::make(context_, warps_)) {
  context_.policies = policies_.get();
  for (uint32_t first_id = 0; SubCore & sub_core : sub_cores_) {
    sub_core.first_id = std::exchange(first_id, first_id + kSlotsPerSubCore);
    sub_core.last = WarpMask{1} << sub_core.first_id;
    sub_core.warps = (sub_core.last << kSlotsPerSubCore) - sub_core.last;
  }
}

Sm::~Sm() = default;

void Sm::renumber(const FetchLines& lines) {
  warps_.code_cache().renumber(lines.code);
  warps_.operand_cache().renumber(lines.constants);
  constants_.cache().renumber(lines.constants);
}

void Sm::receive(const Message& message) {
  charge(message.node);
  switch (message.kind) {
    case MessageKind::data:
      return load_store_.l1.receive_data(message);
    case MessageKind::bulk_data:
      return tma_.receive_data(message);
    case MessageKind::write_done:
      write_landed();
      return number_of(message.tag) == TmaEngine::kTagBit ? tma_.write_done() : load_store_.l1.write_done(message);
    case MessageKind::fetched:
      return fetched(message.amount, number_of(message.tag));
    case MessageKind::start_block:
      return start_block(number_of(message.tag));
    case MessageKind::other_launch:
      return lose_cached_data(message.amount != 0);
    case MessageKind::release_block:
      return release_block(message);
    case MessageKind::remote_request:
      return load_store_.remote.serve(message);
    case MessageKind::remote_reply:
      return load_store_.remote.receive_reply(message);
    case MessageKind::remote_update:
    case MessageKind::multicast_data:
      return mbarriers_.receive(message);
    case MessageKind::cluster_arrival:
      return barriers_.receive(message);
    case MessageKind::stores_arrived:
      return load_store_.results.answer(number_of(message.tag), context_.now + context_.gpu.l1.hit_latency);
    default:
      assert(false);
  }
}

void Sm::fire(const Timer& timer) {
  switch (timer.kind) {
    case TimerKind::wake_warp:
      warps_.ready |= WarpMask{1} << timer.index;
      return;
    case TimerKind::wgmma_done:
      return wgmma_.finish_running();
    case TimerKind::tma_ready:
      return tma_.timer_ran_out();
    case TimerKind::l1_send:
      return load_store_.l1.timer_ran_out();
    case TimerKind::fetched:
      return fetched(timer.index, timer.line);
  }
}

void Sm::fetched(uint8_t cache, uint32_t line) {
  const auto id = static_cast<FetchCacheId>(cache);
  return id == FetchCacheId::indexed_constants ? constants_.fetched(line) : warps_.fetched(id, line);
}

void Sm::start_block(uint8_t slot) {
  Block& block = context_.blocks[slot];
  block.assignment = &assignments_[slot];
  load_store_.l1.set_carveout(block.assignment->carveout_bytes);
  if (!context_.tenant->has_started) begin_tenancy(*block.assignment);
  block.has_triggered = false;
  block.awaits_prerequisites = block.assignment->awaits_prerequisites;
  block.reader.open(block.launch().trace, block.index());
  const uint32_t count = block.launch().shape().warps_per_block();
  block.live_warps = UINT32_MAX >> (32 - count);
  block.seated_warps = count;
  block.spare_registers = 0;
  if (context_.observer != nullptr) context_.observer->block_started(slot, block.index(), context_.now);
  mbarriers_.start_block(slot);
  barriers_.start_block(slot);
  change_residency(static_cast<int>(count));

  // The turn moves on after a whole round too, so the blocks' first warps, which often do more, spread over all.
  const uint32_t first_sub_core = next_sub_core_;
  next_sub_core_ = (first_sub_core + std::max(count % kSubCores, 1U)) % kSubCores;
  // Of one block's warps, the schedulers take the last for the oldest.
  for (uint32_t number = count; number-- > 0;) block.warps[number] = seat_warp(first_sub_core + number);
  for (uint32_t number = 0; number < count; ++number) {
    const WarpId id = block.warps[number];
    warps_.start(id, slot, number, warp_starter_.take(context_.now, ticks_in(context_.gpu.launch.warp_interval)));
    if (policies_) policies_->warp_started(id);
    if (const TimedInstruction* const next = warps_[id].next)
      warps_by_pipe_[static_cast<int>(next->pipe)] |= warps_[id].bit;
  }
}

WarpId Sm::seat_warp(int preferred_sub_core) {
  int index = preferred_sub_core % kSubCores;
  while (sub_cores_[index].by_age.is_full()) index = (index + 1) % kSubCores;
  return sub_cores_[index].first_id + sub_cores_[index].by_age.take_lowest_free();
}

void Sm::collect_ended_warps() {
  while (warps_.exited != 0) {
    for_each_bit(std::exchange(warps_.exited, 0), [&](int id) {
      charge(warps_[id].launch);
      Block& block = warps_.block_of(id);
      block.live_warps &= ~(1U << warps_[id].number);
      block.spare_registers += warps_[id].registers;
      barriers_.warp_exited(id);
      if (block.launch().program.uses_wgmma()) wgmma_.warp_exited(id);
      barriers_.count_all_but(wgmma_.warps_ahead());
      grant_registers(block);
    });
  }
  for_each_bit(std::exchange(warps_.drained, 0), [&](int id) { vacate(id); });
}

void Sm::vacate(WarpId id) {
  Warp& warp = warps_[id];
  Block& block = warps_.block_of(id);
  sub_cores_[id / kSlotsPerSubCore].by_age.vacate(id % kSlotsPerSubCore);

  charge(warp.launch);
  Tenant& tenant = *context_.tenant;
  change_residency(-1);
  if (policies_) policies_->warp_ended(id);
  if (context_.observer != nullptr) context_.observer->warp_left(warp, context_.now);
  block.ends_at = std::max({block.ends_at, warp.ready_at, context_.now});
  const Cycle delay = context_.gpu.sm.exit_latency + context_.gpu.launch.link_latency;
  const UnitId scheduler = context_.machine.block_scheduler();
  // Warp slots and registers come free warp by warp, shared memory only with the whole block.
  if (++tenant.unreported_warps == block.launch().shape().warps_per_block()) {
    tenant.unreported_warps = 0;
    send(scheduler, std::max(warp.ready_at, context_.now) + delay, {.kind = MessageKind::warps_done});
  }
  if (--block.seated_warps != 0) return;
  if (context_.observer != nullptr) context_.observer->block_ended(warp.block, block.ends_at);
  block.assignment = nullptr;
  tenant.blocks_awaiting_writes += tenant.writes_in_flight != 0 ? 1 : 0;
  const uint16_t flags =
      (tenant.writes_in_flight != 0 ? kWritesInFlight : 0) | (block.has_triggered ? kHadTriggered : 0);
  send(scheduler, block.ends_at + delay,
       {.tag = MessageTag(warp.block), .amount = flags, .kind = MessageKind::block_done});
}

// Warps that asked for more registers get them once others of their block have given enough up.
void Sm::grant_registers(Block& block) {
  for_each_bit(claiming_registers_, [&](int id) {
    Warp& warp = warps_[id];
    if (&warps_.block_of(id) != &block || block.spare_registers + warp.registers < claimed_registers_[id]) return;
    block.spare_registers += warp.registers - claimed_registers_[id];
    warp.registers = claimed_registers_[id];
    claiming_registers_ &= ~(WarpMask{1} << id);
    warps_.release(id, context_.now);
  });
}

void Sm::add_counters(Cycle now, Counters& total) const {
  Unit::add_counters(now, total);
  total[Counter::stall_barrier] += counters[Counter::wgmma_result_waits];
  total[Counter::sm_active] += residency_.active_cycles(now);
  total[Counter::warps_active] += residency_.warp_cycles(now);
  total[Counter::thread_instructions] += guarded_off_lanes_;
  for (const auto& [node, tenant] : tenants_) {
    total[Counter::instructions] += tenant.instructions.warp;
    total[Counter::thread_instructions] += tenant.instructions.thread;
  }

  for (int pipe = 0; pipe < kPipes; ++pipe) {
    if (kPipeTable[pipe].busy == Counter::count) continue;
    for (const Pipes& pipes : pipes_) total[kPipeTable[pipe].busy] += pipes.busy[pipe];
  }
  total[Counter::busy_tensor] += kSubCores * wgmma_.busy_cycles();
  total[Counter::busy_l1] += context_.data_array.busy_cycles();
  total[Counter::busy_sm_read_port] += context_.in_port.busy_cycles();
  total[Counter::busy_sm_write_port] += context_.out_port.busy_cycles();
}

void Sm::describe_waits(std::vector<std::string>& lines) const {
  for (int id = 0; id < kWarpSlots; ++id) {
    const Warp& warp = warps_[id];
    if (warp.state == WarpState::vacant) continue;
    const Block& block = context_.blocks[warp.block];
    lines.push_back(fmt::format(
        "block {} warp {} {}{}{}{}", to_string(block.launch().shape().grid.position_of(block.index())), warp.number,
        warp.next != nullptr ? "waits before " + describe(*warp.next->source) : "waits at its end",
        barriers_.describe_wait(id), mbarriers_.describe_waits(id),
        (claiming_registers_ >> id & 1) != 0 ? "; its block has too few registers to give it" : ""));
  }
}

}  // namespace warpglass
