#include "emu/analysis/liveness.h"

#include <algorithm>

namespace warpglass::emu {
namespace {

// When a place's value is wanted: never, always, or only in the lanes that pass one guard. Without the last, a guarded
// address would seem to depend on whatever its register held before, such as a tensor core's result.
using Demand = uint8_t;
constexpr Demand kNever = 0;
constexpr Demand kAlways = 0xff;

Demand demand_under(const Source<bool>& guard) {
  if (guard.index == kTruePredicate) return guard.flip == 0 ? kAlways : kNever;
  return 2 + 2 * guard.index + (guard.flip != 0 ? 1 : 0);
}

// Without branches, so that loops over all places are vectorised.
Demand either(Demand a, Demand b) {
  const auto all_if = [](bool condition) { return static_cast<Demand>(condition ? kAlways : kNever); };
  return a | b | (all_if(a != kNever) & all_if(b != kNever) & all_if(a != b));
}

struct Demands {
  std::array<Demand, Places::kCount> of = {};

  bool add(const Demands& __restrict other) {
    Demand changed = 0;
    for (int place = 0; place < Places::kCount; ++place) {
      const Demand both = either(of[place], other.of[place]);
      changed |= both ^ of[place];
      of[place] = both;
    }
    return changed != 0;
  }

  void forget_predicate(int index) {
    const auto inverted = static_cast<Demand>(3 + 2 * index);
    for (Demand& demand : of) demand |= static_cast<Demand>(demand | 1) == inverted ? kAlways : kNever;
  }
};

class Solver {
 public:
  Solver(const Kernel& kernel, const std::vector<bool>& forced)
      : ops_(kernel.ops()), facts_(kernel.facts()), needed_(forced), block_at_(ops_.size() + 1, kNoBlock) {
    block_at_[0] = 0;
    for (uint32_t index = 0; index < ops_.size(); ++index) {
      const Facts& facts = facts_[index];
      if (facts.flow == Flow::branch || facts.flow == Flow::call) block_at_[facts.target] = 0;
      if (facts.flow != Flow::next) block_at_[index + 1] = 0;
      has_indirect_jump_ |= facts.flow == Flow::indirect || facts.flow == Flow::indirect_call;
    }
    for (uint32_t index = 0; index < ops_.size(); ++index) {
      if (block_at_[index] == kNoBlock) continue;
      block_at_[index] = starts_.size();
      starts_.push_back(index);
    }
    on_entry_.resize(starts_.size());
    starts_.push_back(ops_.size());
  }

  Liveness solve(uint32_t slots) {
    for (changed_ = true; std::exchange(changed_, false);) {
      for (size_t block = on_entry_.size(); block-- > 0;) visit(block);
    }
    Liveness liveness = {std::move(needed_)};
    for (uint32_t slot = 0; slot < slots; ++slot) {
      if (on_entry_[0].of[slot] != kNever) liveness.slots_at_entry.push_back(slot);
    }
    return liveness;
  }

 private:
  static constexpr uint32_t kNoBlock = UINT32_MAX;

  Demands demands_after(uint32_t last) const {
    const Facts& facts = facts_[last];
    const bool falls_through =
        facts.flow == Flow::next || facts.conditional || demand_under(ops_[last].guard) != kAlways;
    Demands demands;
    if (facts.flow == Flow::branch || facts.flow == Flow::call) demands = on_entry_[block_at_[facts.target]];
    if (facts.flow == Flow::indirect || facts.flow == Flow::indirect_call) demands = anywhere_;
    if (facts.flow == Flow::return_to_caller) demands = after_calls_;
    if (falls_through && last + 1 < ops_.size()) demands.add(on_entry_[block_at_[last + 1]]);
    return demands;
  }

  void visit(size_t block) {
    Demands demands = demands_after(starts_[block + 1] - 1);
    for (uint32_t index = starts_[block + 1]; index-- > starts_[block];) {
      step_back(index, demands);
      // A jump table may name any instruction.
      if (has_indirect_jump_) changed_ |= anywhere_.add(demands);
    }
    changed_ |= on_entry_[block].add(demands);
    const Flow before = block == 0 ? Flow::next : facts_[starts_[block] - 1].flow;
    if (before == Flow::call || before == Flow::indirect_call) changed_ |= after_calls_.add(demands);
  }

  void step_back(uint32_t index, Demands& demands) {
    const Facts& facts = facts_[index];
    const Demand guard = demand_under(ops_[index].guard);
    if (guard == kNever) return;
    bool needed = needed_[index];
    facts.results.for_each([&](int place) {
      Demand& demand = demands.of[place];
      needed |= demand != kNever;
      if (guard == kAlways || demand == guard) demand = kNever;
      if (demand == kAlways) demand = guard ^ 1;
    });
    facts.results.for_each([&](int place) {
      if (place >= Places::kFirstPredicate) demands.forget_predicate(place - Places::kFirstPredicate);
    });
    const auto want = [&, when = facts.lane_local ? guard : kAlways](int place) {
      demands.of[place] = either(demands.of[place], when);
    };
    if (needed) facts.values.for_each(want);
    needed_[index] = needed;
    facts.steering.for_each(want);
    if (guard != kAlways) demands.of[Places::kFirstPredicate + ops_[index].guard.index] = kAlways;
  }

  const std::vector<Op>& ops_;
  const std::vector<Facts>& facts_;
  std::vector<bool> needed_;
  std::vector<uint32_t> block_at_;
  std::vector<uint32_t> starts_;
  std::vector<Demands> on_entry_;
  Demands anywhere_;
  Demands after_calls_;
  bool has_indirect_jump_ = false;
  bool changed_ = false;
};

}  // namespace

Liveness find_needed(const Kernel& kernel, const std::vector<bool>& forced) {
  return Solver(kernel, forced).solve(kernel.slots());
}

}  // namespace warpglass::emu
