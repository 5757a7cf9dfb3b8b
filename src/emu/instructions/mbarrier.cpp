// SYNCS and ARRIVES.
#include "emu/instructions/mbarrier.h"

#include <cstring>

#include "emu/instructions/instruction_set.h"
#include "emu/memory/warp_access.h"
#include "emu/monitor.h"

namespace warpglass::emu {
namespace {

// Only the forms without a result may name another block.
struct BarrierOperand {
  AddressOperand address;
  bool may_be_remote = false;

  // Calls visit(cluster address, lanes) for each distinct barrier.
  template <class Visit>
  void for_each(const Warp& warp, LaneMask lanes, Visit visit) const {
    const uint32_t kept = may_be_remote ? ~0U : kSharedOffsetMask;
    const uint32_t rank = may_be_remote ? 0 : warp.block->rank << kRankShift;
    const auto displacement = static_cast<uint32_t>(address.displacement(warp));
    if (address.base.first.in_slots == 0) return visit((displacement & kept) | rank, lanes);
    for_each_distinct(address.base.at(warp, 0), lanes, [&](uint32_t base, LaneMask alike) {
      visit((((base << address.scale_shift) + displacement) & kept) | rank, alike);
    });
  }
};

BarrierOperand take_barrier(Binder& binder, bool may_be_remote) {
  const BarrierOperand operand = {AddressOperand::take(binder, false), may_be_remote};
  binder.set_steering(true);
  binder.facts().lane_local = true;
  return operand;
}

void bind_initialise(Binder& binder) {
  binder.choose("64");
  const auto result = binder.result<uint64_t>();
  const BarrierOperand operand = take_barrier(binder, false);
  binder.run_on_warp([=, words = binder.source<uint64_t>()](Warp& warp, LaneMask lanes, const Op&) {
    operand.for_each(warp, lanes, [&](uint32_t address, LaneMask alike) {
      warp.block->shared.check_bounds(address & kSharedOffsetMask, sizeof(uint64_t));
      Mbarrier& barrier = warp.block->mbarriers[address & kSharedOffsetMask];
      const uint64_t old = barrier.live ? barrier.word() : 0;
      barrier.address = address;
      barrier.set_word(words.read(warp)[first_lane(alike)]);
      Cluster::record_initialisation(barrier, warp, alike);
      if (warp.cluster->monitor) warp.cluster->monitor->initialise(warp, barrier);
      result.broadcast(warp, old, alike);
    });
  });
}

void bind_invalidate(Binder& binder) {
  if (binder.choose("IV WB IVALL WBALL") != 0) return binder.do_nothing();
  binder.run_on_warp([operand = take_barrier(binder, false)](Warp& warp, LaneMask lanes, const Op&) {
    operand.for_each(warp, lanes, [&](uint32_t address, LaneMask) {
      const auto found = warp.block->mbarriers.find(address & kSharedOffsetMask);
      if (found == warp.block->mbarriers.end() || !std::exchange(found->second.live, false)) return;
      const uint64_t word = found->second.word();
      std::memcpy(warp.block->shared.write(found->first, sizeof word, 0), &word, sizeof word);
    });
  });
}

// A lane arrives `arrivals + operand * arrivals_per_unit` times, and likewise adds bytes.
struct ArrivalForm {
  int arrivals;
  int arrivals_per_unit;
  int bytes;
  int bytes_per_unit;
};

void bind_arrive(Binder& binder) {
  constexpr ArrivalForm kForms[] = {{1, 0, 0, 1}, {1, 0, 0, 0},  {0, 1, 0, 0},
                                    {0, 0, 0, 1}, {0, 0, 0, -1}, {0, 0, 1, 0}};
  const ArrivalForm form = kForms[binder.choose("A1TR A1T0 ART0 A0TR A0TX A0T1", 0)];
  binder.ignore("TRANS64 TMASK");
  const bool drops = binder.take("OPTOUT");
  const bool has_result = binder.peek().index != kZeroRegister;
  const auto result = binder.result<uint64_t>();
  const BarrierOperand operand = take_barrier(binder, binder.take("RED"));
  binder.run_on_warp([=, source = binder.source<uint32_t>()](Warp& warp, LaneMask lanes, const Op&) {
    const auto units = source.read(warp);
    Output<uint64_t> tokens;
    operand.for_each(warp, lanes, [&](uint32_t address, LaneMask alike) {
      Mbarrier& barrier = warp.cluster->mbarrier_at(address);
      uint32_t arrivals = 0;
      uint32_t bytes = 0;
      for_each_bit(alike, [&](int lane) {
        arrivals += form.arrivals + units[lane] * form.arrivals_per_unit;
        bytes += form.bytes + units[lane] * form.bytes_per_unit;
        if (has_result) tokens.set(lane, barrier.word() >> 32 << 32 | alike);
      });
      if (drops) barrier.dropped += static_cast<int32_t>(arrivals);
      update_mbarrier(warp, alike, barrier, static_cast<int32_t>(bytes), arrivals);
    });
    if (has_result) result.write(warp, tokens, lanes);
  });
}

// A failing check suspends its split, as if the wait took no time, and fails only if the cluster can do nothing else.
// One that does not sleep on hardware gets to fail once.
struct PhaseCheck {
  struct Checked {
    Mbarrier* barrier;
    LaneMask passed;
  };

  Result<bool> result;
  BarrierOperand operand;
  Source<uint32_t> parities;
  bool sleeps;

  void operator()(Warp& warp, LaneMask lanes, const Op& op) const {
    const auto values = parities.read(warp);
    const LaneMask odd = lanes_where([=](int lane) { return values[lane] >> 31 != 0; });
    std::array<Checked, kWarpLanes> checked;
    size_t count = 0;
    LaneMask passed = 0;
    const Mbarrier* failing = nullptr;
    operand.for_each(warp, lanes, [&](uint32_t address, LaneMask alike) {
      Mbarrier& barrier = warp.cluster->mbarrier_at(address);
      checked[count++] = {&barrier, alike & (odd ^ ones_if(barrier.phase))};
      passed |= checked[count - 1].passed;
      if (checked[count - 1].passed != alike) failing = &barrier;
    });
    const bool gives_up = std::exchange(warp.gives_up, false);
    if (failing != nullptr && sleeps && !gives_up) return sleep(warp, *failing);
    if (failing != nullptr || warp.wait_loops.in_turn(warp.effects)) {
      const uint64_t signature = warp.signature_of(warp.cluster->launch.kernel.facts()[warp.pc], lanes);
      if (failing != nullptr && !gives_up && warp.wait_loops.repeats(warp.pc, signature, warp.effects))
        return sleep(warp, *failing);
      warp.erase_failed_spin(signature);
      if (failing == nullptr) warp.wait_loops.leave(warp.pc);
    }
    warp.issue(op, lanes);
    result.write(warp, passed, lanes);
    for (const Checked& one : std::span(checked.data(), count)) {
      Cluster::announce(*one.barrier, warp);
      if (one.passed == 0) continue;
      if (warp.cluster->monitor) warp.cluster->monitor->pass(warp, *one.barrier);
      warp.clock = std::max(warp.clock, one.barrier->ended.time);
      warp.recorder->add(MbarrierEvent{MbarrierAction::wait, one.passed, one.barrier->address, one.barrier->ended.count,
                                       one.barrier->phase ? 0 : 1});
    }
  }

  static void sleep(Warp& warp, const Mbarrier& barrier) {
    warp.set_aside({warp.active, warp.pc, Split::State::sleeping, barrier.ended.count, &barrier});
  }
};

void bind_phase_check(Binder& binder) {
  binder.choose("TRANS64");
  binder.op().effect = 0;
  binder.control(PhaseCheck{binder.result<bool>(), take_barrier(binder, false), binder.source<uint32_t>(),
                            binder.take("TRYWAIT")});
}

void bind_mbarrier(Binder& binder) {
  constexpr BindFunction kForms[] = {bind_initialise, bind_invalidate, bind_arrive, bind_phase_check};
  kForms[binder.choose("EXCH CCTL ARRIVE PHASECHK")](binder);
}

// cp.async's arrival: each lane arrives, or completes the one byte that it announced before.
void bind_copy_arrival(Binder& binder) {
  binder.ignore("LDGSTSBAR 64");
  const bool arrives = binder.choose("TRANSCNT ARVCNT") == 1;
  binder.run_on_warp([=, operand = take_barrier(binder, false)](Warp& warp, LaneMask lanes, const Op&) {
    operand.for_each(warp, lanes, [&](uint32_t address, LaneMask alike) {
      const int count = std::popcount(alike);
      update_mbarrier(warp, alike, warp.cluster->mbarrier_for(warp, address), arrives ? 0 : -count,
                      arrives ? count : 0);
    });
  });
}

}  // namespace

void update_mbarrier(Warp& warp, LaneMask lanes, Mbarrier& barrier, int32_t bytes, uint32_t arrivals) {
  Cluster::announce(barrier, warp);
  // To the model a barrier expects the same count in every phase, so the first arrival stands in for those who left.
  const uint32_t absent = arrivals != 0 ? std::exchange(barrier.unreported, 0) : 0;
  warp.recorder->add(MbarrierEvent{MbarrierAction::update, lanes, barrier.address, arrivals + absent, bytes});
  if (warp.cluster->monitor) warp.cluster->monitor->update(warp, lanes, barrier, arrivals);
  barrier.update(bytes, arrivals, warp.clock);
}

InstructionRows mbarrier_instructions() { return {{"SYNCS", bind_mbarrier}, {"ARRIVES", bind_copy_arrival}}; }

}  // namespace warpglass::emu
