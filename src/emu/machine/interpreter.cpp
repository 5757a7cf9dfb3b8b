// The loop that executes one warp's instructions.
#include "base/limits.h"
#include "base/text.h"
#include "emu/fault.h"
#include "emu/machine/cluster.h"

namespace warpglass::emu {
namespace {

// A warp is only ever interrupted at a special op, so where that happens does not depend on what is skipped.
constexpr uint32_t kTurnInstructions = 4096;
constexpr uint32_t kShakenTurnInstructions = 7;
// A failed spin can be erased only while its page is open.
constexpr size_t kLongestPageWords = 4 * WarpRecorder::kPageWords;

}  // namespace

void Cluster::run_warp(Warp& warp) {
  const uint32_t effects_before = warp.effects;
  try {
    interpret(warp);
  } catch (const KernelError& cause) {
    fail(warp, cause);
  }
  const uint64_t recorded = warp.recorder->instructions();
  if (recorded > kMostWarpInstructions)
    fail(warp, KernelFault(Fault::hang, "endless loop: still running after {} instructions",
                           with_commas(kMostWarpInstructions)));
  if (recorded > warp.most_instructions || warp.effects != effects_before) ++progress_;
  warp.most_instructions = std::max(warp.most_instructions, recorded);
}

void Cluster::interpret(Warp& warp) {
  const Op* const ops = launch.plan.ops.data();
  WarpRecorder& recorder = *warp.recorder;
  uint32_t turn = launch.schedule == Schedule::shaken ? kShakenTurnInstructions : kTurnInstructions;
  uint32_t executed = 0;
  while (warp.status == Warp::Status::running && executed < turn) {
    const LaneMask active = warp.active;
    const Op* op = ops + warp.pc;
    LaneMask lanes = active & op->guard.mask(warp);
    uint32_t pc = warp.pc;
    uint32_t cost = 0;
    uint32_t effects = 0;
    if (!op->special) recorder.prepare_run(pc, active);
    for (; !op->special; op = ops + pc, lanes = active & op->guard.mask(warp)) {
      recorder.step_in_run(op->step_words, lanes);
      if (lanes != 0) {
        effects += op->effect;
        warp.pc = pc;
        if (op->run != nullptr) op->run(*op, warp, lanes);
      }
      pc += op->span;
      cost += op->cost;
      executed += op->span;
      recorder.extend_run(pc);
    }
    warp.pc = pc;
    warp.clock += cost;
    warp.effects += effects;
    ++executed;
    if (lanes == 0) {
      recorder.step(warp.pc++, op->step_words, active, 0);
      warp.clock += op->cost;
    } else {
      const uint64_t clock = warp.clock;
      run_special(warp, *op, lanes);
      // The other warps catch up with one that has slept, so that it finds what they did meanwhile.
      if (warp.clock > clock + 2 * kGlobalRoundTrip) turn = 0;
    }
    if (recorder.page_words() >= WarpRecorder::kPageWords &&
        (recorder.page_words() >= kLongestPageWords || !warp.wait_loops.in_turn(warp.effects))) {
      launch.traced ? recorder.end_page_if_full() : recorder.drop_page();
    }
  }
  executed_ += executed;
}

void Cluster::run_special(Warp& warp, const Op& op, LaneMask lanes) {
  if (op.controls) return op.run(op, warp, lanes);
  if (op.ordered && !warp.has_turn) {
    warp.status = Warp::Status::parked;
    ++parked_warps_;
    return newly_parked.push_back(&warp);
  }
  const uint32_t pc = warp.pc;
  const uint32_t turns_before = warp.wait_loops.failed_spins();
  if (op.polls) warp.erase_failed_spin(poll_signature(warp));
  if (op.ordered) launch.ledger.settle(warp);
  warp.issue(op, lanes);
  warp.pc = pc;
  if (op.run != nullptr) op.run(op, warp, lanes);
  warp.pc = pc + 1;
  if (warp.wait_loops.failed_spins() > turns_before) {
    warp.yield_split();
    warp.status = Warp::Status::yielded;
  }
}

uint64_t Cluster::poll_signature(const Warp& warp) const {
  const LaneMask lanes = warp.active & launch.plan.ops[warp.pc].guard.mask(warp);
  return warp.signature_of(launch.kernel.facts()[warp.pc], lanes) + warp.pc;
}

bool Cluster::would_poll_in_vain(const Warp& warp) const {
  const LastPoll& last = warp.last_poll;
  return launch.plan.ops[warp.pc].patient && !last.addresses.empty() && last.signature == poll_signature(warp) &&
         last.stores == launch.ledger.stores_at(last.addresses, last.bytes);
}

void Cluster::serve(Warp& warp) {
  constexpr uint32_t kMostRoundTripsBetweenTurns = 8;
  const Op& op = launch.plan.ops[warp.pc];
  const bool returns_value = launch.kernel.facts()[warp.pc].results.size != 0;
  const uint32_t effects_before = warp.effects;
  --parked_warps_;
  warp.status = Warp::Status::running;
  warp.has_turn = true;
  try {
    run_special(warp, op, warp.active & op.guard.mask(warp));
  } catch (const KernelError& cause) {
    fail(warp, cause);
  }
  warp.has_turn = false;
  ++executed_;
  if (warp.effects != effects_before) ++progress_;
  // A warp that has spun for long asks less often.
  const uint32_t turns = op.polls ? warp.wait_loops.failed_spins() : 0;
  if (returns_value) warp.clock += kGlobalRoundTrip * std::clamp(turns / 4, 1U, kMostRoundTripsBetweenTurns);
}

}  // namespace warpglass::emu
