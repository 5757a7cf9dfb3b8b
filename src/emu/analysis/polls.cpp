#include "emu/analysis/polls.h"

#include <bitset>

namespace warpglass::emu {
namespace {

constexpr uint32_t kLongestWaitLoop = 96;
// One that takes a lock may hold the critical section too.
constexpr uint32_t kLongestLockLoop = 512;
constexpr uint32_t kPeekDistance = 4;

using PlaceSet = std::bitset<Places::kCount>;

struct Loop {
  uint32_t first;
  uint32_t last;  // the branch back
};

bool any_in(const Places& places, const PlaceSet& set) {
  bool found = false;
  places.for_each([&](int place) { found |= set[place]; });
  return found;
}

bool depends_on(const Kernel& kernel, uint32_t index, const PlaceSet& set) {
  const Facts& facts = kernel.facts()[index];
  return set[Places::kFirstPredicate + kernel.ops()[index].guard.index] || any_in(facts.values, set) ||
         any_in(facts.steering, set);
}

// Follows the result once round the loop.
bool decides(const Kernel& kernel, uint32_t poll, Loop loop) {
  PlaceSet derived;
  kernel.facts()[poll].results.for_each([&](int place) { derived.set(place); });
  bool controls_loop = false;
  const uint32_t length = loop.last - loop.first + 1;
  for (uint32_t step = 1; step < length; ++step) {
    const uint32_t index = loop.first + (poll - loop.first + step) % length;
    const Facts& facts = kernel.facts()[index];
    const bool depends = depends_on(kernel, index, derived);
    const bool leaves = facts.flow == Flow::stop ||
                        (facts.flow == Flow::branch && (facts.target <= loop.first || facts.target > loop.last));
    // A lock's loop may branch on the outcome first, and leave on a flag that is set there.
    controls_loop |= depends && (leaves || (facts.flow == Flow::branch && kernel.facts()[poll].memory.swaps));
    if (depends || !kernel.program().instructions[index].is_guarded())
      facts.results.for_each([&](int place) { derived[place] = depends; });
  }
  // A compare-and-swap that tries again with what it found is an update, and waits for nobody.
  return controls_loop && !any_in(kernel.facts()[poll].values, derived);
}

void find_polls_in(const Kernel& kernel, Loop loop, std::vector<Poll>& polls) {
  PlaceSet written;
  uint32_t accesses = 0;
  uint32_t barriers = 0;
  for (uint32_t index = loop.first; index <= loop.last; ++index) {
    kernel.facts()[index].results.for_each([&](int place) { written.set(place); });
    accesses += kernel.ops()[index].effect;
    barriers += kernel.program().instructions[index].op_class == OpClass::block_barrier ? 1 : 0;
  }
  for (uint32_t index = loop.first; index < loop.last; ++index) {
    const Facts& facts = kernel.facts()[index];
    const MemoryUse& use = facts.memory;
    const OpClass op_class = kernel.program().instructions[index].op_class;
    if ((op_class != OpClass::load && op_class != OpClass::atomic) || use.reads == MemoryUse::kLocal) continue;
    if (!use.swaps && loop.last - loop.first > kLongestWaitLoop) continue;
    // A compiler leaves a lone load of one address inside a loop only if it is volatile. A counter that hands out
    // work has that work in its loop.
    const bool alone = accesses == 1 && !any_in(facts.steering, written);
    const bool strong_load = use.strong && !use.atomic;
    if (polls[index] != Poll::none || !(alone || use.swaps || strong_load) || !decides(kernel, index, loop)) continue;
    polls[index] = strong_load && barriers != 0 && accesses == barriers + 1 ? Poll::of_block : Poll::of_warp;
  }
}

}  // namespace

std::vector<Poll> find_polls(const Kernel& kernel) {
  std::vector<Poll> polls(kernel.ops().size());
  for (uint32_t index = 0; index < polls.size(); ++index) {
    const Facts& facts = kernel.facts()[index];
    if (facts.flow == Flow::branch && facts.target < index && index - facts.target <= kLongestLockLoop)
      find_polls_in(kernel, {facts.target, index}, polls);
  }
  return polls;
}

bool only_peeks(const Kernel& kernel, uint32_t index) {
  PlaceSet result;
  kernel.facts()[index].results.for_each([&](int place) { result.set(place); });
  for (uint32_t next = index + 1; next <= index + kPeekDistance && next < kernel.ops().size(); ++next) {
    if (kernel.facts()[next].flow == Flow::branch && depends_on(kernel, next, result)) return false;
  }
  return true;
}

}  // namespace warpglass::emu
