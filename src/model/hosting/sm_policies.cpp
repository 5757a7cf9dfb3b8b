#include "model/hosting/sm_policies.h"

#include "model/hosting/requester.h"

namespace warpglass {
namespace {

// A scheduler that waits for something that cannot come would keep the model running for ever.
constexpr uint32_t kMostRefusals = 1000000;

}  // namespace

std::unique_ptr<SmPolicies> SmPolicies::make(SmContext& context, const WarpSet& warps) {
  const GpuConfig& gpu = context.gpu;
  const bool is_needed = context.machine.has_policy_objects &&
                         (names_object(gpu, gpu.sm.warp_scheduler) || names_object(gpu, gpu.l1.replacement) ||
                          names_object(gpu, gpu.l1.prefetcher) || wants_requesters(gpu));
  return is_needed ? std::make_unique<SmPolicies>(context, warps) : nullptr;
}

SmPolicies::SmPolicies(SmContext& context, const WarpSet& warps)
    : context_(context), warps_(warps), names_requesters_(wants_requesters(context.gpu)) {
  const GpuConfig& gpu = context.gpu;
  const policy::Site site = site_in(gpu, policy::Unit::sm, context.unit.id());
  scheduler_ = host_policy<policy::WarpScheduler>(gpu, gpu.sm.warp_scheduler, site, &context.unit.counters);
  observer_ = host_policy<policy::Observer>(gpu, gpu.chip.observer, site, &context.unit.counters);
}

policy::Warp SmPolicies::describe(WarpId id, uint32_t pc) const {
  const Warp& warp = warps_[id];
  return {warp.launch, context_.blocks[warp.block].index(), warp.number, context_.unit.id(), id, pc};
}

policy::Instruction SmPolicies::next_instruction(WarpId id, bool follows_last) const {
  const TimedInstruction& next = *warps_[id].next;
  const bool is_load = next.action == Action::load || next.action == Action::async_copy;
  return {describe(id, next.offset), next.source->opcode, info_of(next.pipe).name,
          is_load && next.pipe == Pipe::global_queue && !next.bypasses_l1, follows_last};
}

std::optional<int> SmPolicies::pick(int sub_core, uint32_t candidates, std::span<const uint8_t> by_age,
                                    int staying_slot) {
  ready_.clear();
  for (const int slot : by_age) {
    if ((candidates >> slot & 1) != 0)
      ready_.push_back(next_instruction(sub_core * kSlotsPerSubCore + slot, slot == staying_slot));
  }
  context_.unit.charge(ready_.front().warp.launch);
  const std::optional<size_t> chosen = scheduler_->call(&policy::WarpScheduler::pick, ready_, context_.now);
  if (chosen && *chosen >= ready_.size())
    scheduler_->refuse("picked position {} among {} ready warps", *chosen, ready_.size());
  if (chosen) return ready_[*chosen].warp.slot % kSlotsPerSubCore;
  if (++refusals_ == kMostRefusals)
    scheduler_->refuse("has picked no ready warp of SM {}, {} times in a row", context_.unit.id(), kMostRefusals);
  return std::nullopt;
}

void SmPolicies::warp_started(WarpId id) const {
  if (scheduler_) scheduler_->call(&policy::WarpScheduler::warp_started, describe(id, 0), context_.now);
}

void SmPolicies::warp_ended(WarpId id) const {
  if (scheduler_) scheduler_->call(&policy::WarpScheduler::warp_ended, describe(id, 0), context_.now);
}

void SmPolicies::issues(WarpId id, bool follows_last) {
  refusals_ = 0;
  if (!observer_) return;
  context_.unit.charge(warps_[id].launch);
  observer_->call(&policy::Observer::issued, next_instruction(id, follows_last), context_.now);
}

void SmPolicies::accessed_l1(const policy::Access& access) const {
  if (scheduler_) scheduler_->call(&policy::WarpScheduler::l1_accessed, access);
  if (observer_) observer_->call(&policy::Observer::accessed, access);
}

void SmPolicies::name_requester(Cycle arrival) const {
  if (names_requesters_) context_.unit.send(context_.gpc, arrival, requester_message(requester));
}

}  // namespace warpglass
