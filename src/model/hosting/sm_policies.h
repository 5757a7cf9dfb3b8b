// The warp scheduler and the observer of one SM, and the warp behind each of its requests.
#pragma once

#include "model/engine/pool.h"
#include "model/hosting/hosted_policy.h"
#include "model/sm/issue/warp_set.h"

namespace warpglass {

class SmPolicies {
 public:
  // Null if no policy object needs anything of an SM.
  static std::unique_ptr<SmPolicies> make(SmContext& context, const WarpSet& warps);
  SmPolicies(SmContext& context, const WarpSet& warps);

  bool schedules_warps() const { return scheduler_ != nullptr; }
  // One of the sub-core's `candidates` by its slot, or none. `staying_slot` issued last and did not yield, or is -1.
  std::optional<int> pick(int sub_core, uint32_t candidates, std::span<const uint8_t> by_age, int staying_slot);

  void warp_started(WarpId id) const;
  void warp_ended(WarpId id) const;
  void issues(WarpId id, bool follows_last);
  void accessed_l1(const policy::Access& access) const;

  // The accesses and requests that follow are those of this instruction.
  void begin_access(WarpId id, uint32_t pc) { requester = describe(id, pc); }
  // The same for a bulk copy, whose requests go long after its instruction.
  void begin_bulk_copy(uint32_t command, WarpId id, uint32_t pc) { bulk_requesters_[command] = describe(id, pc); }
  void resume_bulk_copy(uint32_t command) { requester = bulk_requesters_[command]; }
  // Just before a request that arrives at the GPC at this time.
  void name_requester(Cycle arrival) const;

  policy::Warp requester;
  Queue<policy::Warp> waiting_requesters;  // of the requests that wait in L1

 private:
  policy::Warp describe(WarpId id, uint32_t pc) const;
  policy::Instruction next_instruction(WarpId id, bool follows_last) const;

  SmContext& context_;
  const WarpSet& warps_;
  const bool names_requesters_;
  std::unique_ptr<Hosted<policy::WarpScheduler>> scheduler_;
  std::unique_ptr<Hosted<policy::Observer>> observer_;
  std::map<uint32_t, policy::Warp> bulk_requesters_;
  std::vector<policy::Instruction> ready_;
  uint32_t refusals_ = 0;  // since the SM last issued
};

}  // namespace warpglass
