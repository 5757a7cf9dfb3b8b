#include "emu/machine/warp.h"

#include <algorithm>

#include "emu/machine/cluster.h"

namespace warpglass::emu {
namespace {

// A spinning split may be waiting for lanes of its own warp.
constexpr uint32_t kTurnsBeforeRelease = 16;

}  // namespace

using State = Split::State;

void Warp::start(LaneMask lanes, uint64_t time) {
  predicates = {};
  predicates[kTruePredicate] = kAllLanes;
  active = live = lanes;
  pc = effects = barrier_result = 0;
  status = Status::running;
  clock = time;
  has_turn = gives_up = false;
  arrivals = {};
  splits.clear();
  convergence = {};
  wait_loops.clear();
  uncounted_words.clear();
  timed_clock_reads.clear();
  most_instructions = 0;
  last_poll.addresses.clear();
  local.clear();
}

void Warp::set_aside(const Split& split) {
  splits.push_back(split);
  active &= ~split.lanes;
  if (split.state != State::ready && split.state != State::sleeping) reconverge();
  if (active == 0) switch_split();
}

void Warp::exit(LaneMask lanes) {
  live &= ~lanes;
  active &= ~lanes;
  if (live == 0) {
    status = Status::exited;
    return cluster->retire(*this);
  }
  reconverge();
  if (active == 0) switch_split();
}

void Warp::yield_split() {
  if (splits.empty()) return;
  splits.insert(splits.begin(), {active, pc});
  active = 0;
  switch_split();
}

void Warp::switch_split() {
  for (size_t at = splits.size(); at-- > 0;) {
    const Split split = splits[at];
    if (split.state == State::sleeping ? split.barrier->ended.count == split.argument : split.state != State::ready)
      continue;
    splits.erase(splits.begin() + at);
    active = split.lanes;
    pc = split.pc;
    status = Status::running;
    return;
  }
  status = Status::between_splits;
}

LaneMask Warp::lanes_in(State state) const {
  LaneMask lanes = 0;
  for (const Split& split : splits) lanes |= split.state == state ? split.lanes : 0;
  return lanes;
}

void Warp::release(State state, LaneMask lanes) {
  const auto first = std::stable_partition(splits.begin(), splits.end(), [&](const Split& split) {
    return split.state != state || (split.lanes & lanes) == 0;
  });
  for (auto split = first; split != splits.end(); ++split) {
    const auto same = std::find_if(first, split, [&](const Split& earlier) { return earlier.pc == split->pc; });
    split->state = State::ready;
    if (same != split) same->lanes |= std::exchange(split->lanes, 0);
  }
  std::erase_if(splits, [](const Split& split) { return split.lanes == 0; });
}

void Warp::reconverge() {
  for (size_t at = 0; at < splits.size(); ++at) {
    const Split split = splits[at];
    if (split.state != State::converging && split.state != State::syncing) continue;
    const LaneMask awaited = live & (split.state == State::syncing ? split.argument : convergence[split.argument]);
    LaneMask present = 0;
    for (const Split& other : splits) {
      if (other.state == split.state && (split.state == State::syncing || other.argument == split.argument))
        present |= other.lanes;
    }
    if ((awaited & ~present) != 0) continue;
    release(split.state, split.state == State::syncing ? awaited | split.lanes : present);
    return reconverge();
  }
  const LaneMask gathering = lanes_in(State::gathering);
  if (gathering == 0 || (gathering | lanes_in(State::held)) != live) return;
  // One place at a time, so that the last can tell that it is.
  const uint32_t place = std::find_if(splits.begin(), splits.end(), [](const Split& split) {
                           return split.state == State::gathering;
                         })->pc;
  LaneMask there = 0;
  for (const Split& split : splits) there |= split.pc == place ? split.lanes : 0;
  release(State::gathering, there);
}

bool Warp::release_converging_splits() {
  const LaneMask waiting = lanes_in(State::converging);
  for (const Split& split : splits) {
    if (split.state == State::converging) convergence[split.argument] &= ~split.lanes;
  }
  if (waiting != 0) release(State::converging, waiting);
  return waiting != 0;
}

bool Warp::gather(const Op& op, LaneMask lanes) {
  if (lanes != active) {
    splits.push_back({active & ~lanes, pc + 1});
    active = lanes;
  }
  if (lanes == live) {
    issue(op, lanes);
    return true;
  }
  const LaneMask gathering = lanes_in(State::gathering);
  const bool joins_others = std::any_of(splits.begin(), splits.end(), [&](const Split& split) {
    return split.state == State::gathering && split.pc == pc;
  });
  if (joins_others || (lanes | gathering | lanes_in(State::held)) != live) {
    set_aside({lanes, pc, State::gathering});
    return false;
  }
  issue(op, lanes);
  if (gathering != 0) {
    set_aside({lanes, pc, State::held});
    return false;
  }
  release(State::held, kAllLanes);
  return true;
}

void Warp::wait_for(const Signal& signal, uint32_t count) {
  signal_ = &signal;
  awaited_count_ = count;
  status = Status::at_barrier;
  can_run();
}

uint64_t Warp::signature_of(const Facts& facts, LaneMask lanes) const {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  uint64_t signature = uint64_t{active} << 32 | lanes;
  facts.steering.for_each([&](int place) {
    if (place >= Places::kFirstPredicate) return;
    for_each_bit(lanes, [&](int lane) { signature = (std::rotl(signature, 29) ^ slots[place][lane]) * kMixer; });
  });
  for (const Split& split : splits)
    signature += std::rotl((uint64_t{split.pc} << 32 | split.lanes) * kMixer, 31) * kMixer;
  return signature;
}

void Warp::erase_failed_spin(uint64_t signature) {
  const bool erased = wait_loops.begin_turn(pc, signature, effects, *recorder);
  if (erased) uncounted_words.clear();
  if (erased && wait_loops.failed_spins() % kTurnsBeforeRelease == 0) release_converging_splits();
}

const Split* Warp::sleeping_split() const {
  const auto found =
      std::find_if(splits.begin(), splits.end(), [](const Split& split) { return split.state == State::sleeping; });
  return status != Status::between_splits || found == splits.end() ? nullptr : &*found;
}

void Warp::give_up_sleeping() {
  splits[sleeping_split() - splits.data()].state = State::ready;
  gives_up = true;
}

}  // namespace warpglass::emu
