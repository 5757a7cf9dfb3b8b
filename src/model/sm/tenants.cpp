// The launches that share an SM: their counts, their last writes, and programmatic dependence between them.
#include <utility>

#include "model/sm/sm.h"

namespace warpglass {

void Sm::account_changed() {
  context_.tenant = charged_node() == kNoNode ? nullptr : &tenants_[charged_node()];
  context_.observer = context_.tenant != nullptr ? context_.tenant->observer : nullptr;
}

// A launch must see what earlier ones wrote, and has parameters of its own. Only code stays cached.
void Sm::begin_tenancy(const BlockAssignment& assignment) {
  const LaunchPlan& launch = *assignment.launch;
  Tenant& tenant = *context_.tenant;
  tenant.has_started = true;
  tenant.preload_start = assignment.preload_start;
  const Machine& machine = context_.machine;
  const uint64_t sms_in_gpc =
      divide_up<uint64_t>(std::min<uint64_t>(launch.shape().grid.count(), machine.sms), machine.gpcs);
  tenant.contended_until = assignment.preload_start + launch.program.contended_cycles();
  const double mean_contention = static_cast<double>(sms_in_gpc - 1) * machine.gpu.fetch.preload_contention;
  tenant.preload_contention = std::llround(2 * context_.phase() * mean_contention);
  tenant.parameters_in_l2 = assignment.parameters_in_l2;
  if (assignment.parameters_in_l2 != 0) tenant.refetched_parameters.emplace();
  tenant.host_memory = launch.trace.info().header.host_memory;
  context_.observer = tenant.observer = launch.observers.empty() ? observer_ : launch.observers[id()];
  tenant.run_ahead = launch.run_aheads.empty() ? nullptr : launch.run_aheads[id()];
  load_store_.l1.invalidate();
  warps_.operand_cache().invalidate();
  constants_.cache().invalidate();
  tma_.forget_maps();
}

void Sm::trim() {
  load_store_.l1.trim();
  load_store_.results.trim();
  for (Block& block : context_.blocks) {
    if (block.assignment == nullptr) block.reader = {};
  }
}

void Sm::lose_cached_data(bool constants_too) {
  load_store_.l1.invalidate();
  if (!constants_too) return;
  warps_.operand_cache().invalidate();
  constants_.cache().invalidate();
  for (auto& [node, tenant] : tenants_) tenant.refetched_parameters.emplace();
}

void Sm::change_residency(int warps) {
  residency_.change(context_.now, warps);
  context_.tenant->residency.change(context_.now, warps);
}

// A launch is not over until its writes have landed, though its blocks' places are free before.
void Sm::write_landed() {
  Tenant& tenant = *context_.tenant;
  if (--tenant.writes_in_flight != 0 || tenant.blocks_awaiting_writes == 0) return;
  send(context_.machine.block_scheduler(), context_.now + context_.machine.lookahead(),
       {.address = carrying(context_.now),
        .tag = MessageTag(std::exchange(tenant.blocks_awaiting_writes, 0)),
        .kind = MessageKind::writes_landed});
}

void Sm::meet_other_launches(WarpId id, Action action) {
  Block& block = warps_.block_of(id);
  if (action == Action::trigger_dependents && !std::exchange(block.has_triggered, true)) {
    send(context_.machine.block_scheduler(), context_.now + context_.gpu.launch.link_latency,
         {.kind = MessageKind::block_triggered});
  } else if (action == Action::await_prerequisites && block.awaits_prerequisites) {
    block.waiting_warps |= 1U << warps_[id].number;
    warps_.hold(id, Counter::stall_sleeping);
  }
}

void Sm::release_block(const Message& release) {
  Block& block = context_.blocks[number_of(release.tag)];
  if (block.assignment == nullptr || block.assignment->node != release.node) return;
  block.awaits_prerequisites = false;
  load_store_.l1.invalidate();
  for_each_bit(std::exchange(block.waiting_warps, 0),
               [&](int number) { warps_.release(block.warps[number], context_.now); });
}

const InstructionCounts& Sm::instructions_of(size_t launch) const {
  static const InstructionCounts none;
  const auto tenant = tenants_.find(launch);
  return tenant != tenants_.end() ? tenant->second.instructions : none;
}

Cycle Sm::last_tensor_use_of(size_t launch) const {
  const auto tenant = tenants_.find(launch);
  return tenant != tenants_.end() ? tenant->second.tensor_used_at : 0;
}

void Sm::add_counters_of(NodeId node, Cycle now, Counters& total) const {
  const auto tenant = tenants_.find(node);
  if (tenant == tenants_.end()) return;
  Counters own;
  Unit::add_counters_of(node, now, own);
  // Time passes for all tenants at once, whichever is charged.
  own[Counter::sm_active] = tenant->second.residency.active_cycles(now);
  own[Counter::warps_active] = tenant->second.residency.warp_cycles(now);
  total += own;
}

void Sm::close_account(NodeId node, NodeId oldest_open) {
  Unit::close_account(node, oldest_open);
  std::erase_if(tenants_, [&](const auto& entry) {
    if (entry.first != node && entry.first >= oldest_open) return false;
    counters[Counter::instructions] += entry.second.instructions.warp;
    counters[Counter::thread_instructions] += entry.second.instructions.thread;
    return true;
  });
}

}  // namespace warpglass
