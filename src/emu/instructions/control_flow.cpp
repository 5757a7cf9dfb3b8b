// Branches, calls, reconvergence, and what has no effect once every instruction completes as it issues.
#include "emu/bind/binder.h"
#include "emu/fault.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/system_calls.h"
#include "emu/machine/cluster.h"

namespace warpglass::emu {
namespace {

constexpr uint64_t kCyclesPerNanosecond = 2;
constexpr uint32_t kLongestSleepNanoseconds = 1'000'000;

// A second condition beside the guard; true if absent.
Source<bool> take_condition(Binder& binder) {
  binder.set_steering(true);
  if (!binder.is_predicate()) return {kTruePredicate, 0};
  binder.facts().conditional = true;
  return binder.source<bool>();
}

uint32_t take_target(Binder& binder, Flow flow) {
  const int64_t offset = binder.take_integer();
  if (offset < 0 || offset % kInstructionBytes != 0) binder.reject("the target is not an instruction");
  binder.facts().flow = flow;
  return binder.facts().target = std::min<uint64_t>(offset / kInstructionBytes, binder.code_size());
}

// Issues the instruction, and sends the lanes for which the condition holds to one target.
void bind_jump(Binder& binder, Source<bool> condition, uint32_t target) {
  binder.control([=](Warp& warp, LaneMask lanes, const Op& op) {
    const LaneMask taken = lanes & condition.mask(warp);
    if (taken != 0 && target == warp.pc) throw KernelFault(Fault::hang, "endless loop: the branch leads to itself");
    warp.issue(op, lanes);
    if (taken != 0) warp.jump(taken, target);
  });
}

void bind_branch(Binder& binder) {
  const bool if_divergent = binder.take("DIV");
  const bool if_convergent = binder.take("CONV");
  const bool together = binder.take("U") && binder.take("ANY");
  const Source<bool> condition = take_condition(binder);
  if (!if_divergent && !if_convergent && !together)
    return bind_jump(binder, condition, take_target(binder, Flow::branch));

  if (binder.remaining() == 1) binder.insert(0, "0xffffffff");
  const auto members = binder.source<uint32_t>();
  const uint32_t target = take_target(binder, Flow::branch);
  binder.facts().conditional = true;
  binder.control([=](Warp& warp, LaneMask lanes, const Op& op) {
    warp.issue(op, lanes);
    const LaneMask taken = lanes & condition.mask(warp);
    // Lanes that fail the guard count as absent, and go along: that is how the compiler finds masks that differ.
    const bool divergent = (members.read(warp)[0] & warp.live & ~taken) != 0;
    if (taken != 0 && (together || divergent == if_divergent)) warp.jump(warp.active, target);
  });
}

// Each lane goes to the code offset in its register pair, plus `base`.
void bind_indirect_jump(Binder& binder, Source<bool> condition, Flow flow, uint64_t base) {
  const auto offsets = binder.source<uint64_t>();
  if (binder.remaining() != 0) base += binder.take_integer();
  binder.facts().flow = flow;
  if (flow == Flow::indirect_call) binder.facts().conditional = true;  // the driver's functions return at once
  const SystemCaller system(binder, flow == Flow::indirect_call && binder.instruction().has("ABS"));
  binder.control([=, code_size = binder.code_size()](Warp& warp, LaneMask lanes, const Op& op) {
    const auto values = offsets.read(warp);
    std::array<Split, kWarpLanes> groups;
    size_t count = 0;
    for (LaneMask left = lanes & condition.mask(warp); left != 0; left &= ~groups[count++].lanes) {
      const uint64_t value = values[first_lane(left)];
      const LaneMask alike = left & lanes_where([&](int lane) { return values[lane] == value; });
      const uint64_t offset = system.call(warp, alike, value + base) ? (warp.pc + 1) * kInstructionBytes : value + base;
      if (offset % kInstructionBytes != 0 || offset / kInstructionBytes >= code_size)
        throw KernelFault(Fault::stray_jump, "stray address: {:#x} is not an instruction of the kernel", offset);
      groups[count] = {alike, static_cast<uint32_t>(offset / kInstructionBytes)};
    }
    warp.issue(op, lanes);
    while (count-- > 0) warp.jump(groups[count].lanes, groups[count].pc);
  });
}

void bind_table_branch(Binder& binder) {
  const bool relative = binder.instruction().mnemonic.starts_with("BRX");
  bind_indirect_jump(binder, take_condition(binder), Flow::indirect,
                     relative ? binder.instruction().offset + kInstructionBytes : 0);
}

// The caller has put the return address in a register.
void bind_call(Binder& binder) {
  binder.ignore("REL ABS NOINC");
  const Source<bool> condition = take_condition(binder);
  if (binder.peek().is(OperandKind::integer) && !is_system_call(binder.peek().value))
    return bind_jump(binder, condition, take_target(binder, Flow::call));
  bind_indirect_jump(binder, condition, Flow::indirect_call, 0);
}

void bind_return(Binder& binder) {
  binder.ignore("REL ABS NODEC");
  bind_indirect_jump(binder, take_condition(binder), Flow::return_to_caller, 0);
}

void bind_load_pc(Binder& binder) {
  if (binder.remaining() == 1) binder.insert(1, fmt::format("{:#x}", binder.instruction().offset));
  binder.map([](uint64_t offset) { return offset; });
}

void bind_exit(Binder& binder) {
  binder.ignore("KEEPREFCOUNT PREEMPTED NO_ATEXIT");
  binder.facts().flow = Flow::stop;
  binder.control([condition = take_condition(binder)](Warp& warp, LaneMask lanes, const Op& op) {
    warp.issue(op, lanes);
    warp.exit(lanes & condition.mask(warp));
  });
}

void bind_trap(Binder& binder) {
  binder.choose("TRAP");
  binder.do_nothing();
  binder.facts().flow = Flow::stop;
  binder.control([](Warp&, LaneMask, const Op&) { throw KernelFault(Fault::trap, "the kernel trapped"); });
}

uint8_t take_convergence_barrier(Binder& binder) { return binder.take_operand(OperandKind::convergence).index; }

void bind_convergence_start(Binder& binder) {
  binder.ignore("RECONVERGENT RELIABLE");
  const Source<bool> condition = take_condition(binder);
  const uint8_t barrier = take_convergence_barrier(binder);
  binder.take_integer();
  binder.run_on_warp(
      [=](Warp& warp, LaneMask lanes, const Op&) { warp.convergence[barrier] = lanes & condition.mask(warp); });
}

void bind_convergence_wait(Binder& binder) {
  binder.ignore("RECONVERGENT RELIABLE");
  binder.control([barrier = take_convergence_barrier(binder)](Warp& warp, LaneMask lanes, const Op& op) {
    warp.issue(op, lanes);
    // Lanes that were let through early are no longer members.
    const LaneMask members = warp.convergence[barrier] & warp.live;
    if ((members & ~lanes) != 0 && (members & lanes) != 0)
      warp.set_aside({lanes, warp.pc, Split::State::converging, barrier});
  });
}

void bind_break(Binder& binder) {
  binder.ignore("RELIABLE");
  const Source<bool> condition = take_condition(binder);
  binder.run_on_warp([=, barrier = take_convergence_barrier(binder)](Warp& warp, LaneMask lanes, const Op&) {
    warp.convergence[barrier] &= ~(lanes & condition.mask(warp));
    warp.reconverge();
  });
}

void bind_convergence_move(Binder& binder) {
  binder.choose("32");
  const bool clears = binder.take("CLEAR");
  if (binder.peek().is(OperandKind::convergence)) {
    const uint8_t barrier = take_convergence_barrier(binder);
    binder.set_steering(true);
    return binder.run_on_warp([=, source = binder.source<uint32_t>()](Warp& warp, LaneMask lanes, const Op&) {
      warp.convergence[barrier] = source.read(warp)[first_lane(lanes)];
    });
  }
  const auto result = binder.result<uint32_t>();
  binder.run_on_warp([=, barrier = take_convergence_barrier(binder)](Warp& warp, LaneMask lanes, const Op&) {
    result.broadcast(warp, warp.convergence[barrier], lanes);
    if (clears) warp.convergence[barrier] = 0;
  });
}

void bind_warp_sync(Binder& binder) {
  if (binder.take("ALL")) binder.insert(0, "0xffffffff");
  // Lanes with different masks then go on apart, so that a vote or a reduction sees only its own group.
  const bool separates = binder.take("EXCLUSIVE") || binder.instruction().has("COLLECTIVE");
  binder.set_steering(true);
  const auto masks = binder.source<uint32_t>();
  if (binder.take("COLLECTIVE")) binder.take_integer();
  binder.control([=](Warp& warp, LaneMask lanes, const Op& op) {
    warp.issue(op, lanes);
    const auto values = masks.read(warp);
    const auto group_of = [&](LaneMask among) {
      return among & lanes_where([&](int lane) { return values[lane] == values[first_lane(among)]; });
    };
    if (separates && group_of(lanes) != lanes) {
      for (LaneMask left = lanes; left != 0; left &= ~group_of(left))
        warp.set_aside({group_of(left), warp.pc, Split::State::syncing, values[first_lane(left)]});
      return;
    }
    if (lanes == warp.live) return;
    LaneMask members = 0;
    for_each_bit(lanes, [&](int lane) { members |= values[lane]; });
    if ((members & warp.live & ~lanes) != 0) warp.set_aside({lanes, warp.pc, Split::State::syncing, members});
  });
}

void bind_yield(Binder& binder) {
  binder.control([](Warp& warp, LaneMask lanes, const Op& op) {
    warp.issue(op, lanes);
    warp.yield_split();
  });
}

void bind_sleep(Binder& binder) {
  // This kind ends when the mbarrier's phase does, so the wait that follows says all.
  if (binder.take("SYNCS")) return binder.do_nothing();
  binder.ignore("WARP RAND");
  binder.set_steering(true);
  binder.control([duration = binder.source<uint32_t>()](Warp& warp, LaneMask lanes, const Op& op) {
    const uint32_t nanoseconds = std::min(duration.read(warp)[first_lane(lanes)], kLongestSleepNanoseconds);
    warp.issue(op, lanes);
    warp.recorder->add(Sleep{nanoseconds});
    warp.clock += nanoseconds * kCyclesPerNanosecond;
    warp.yield_split();
  });
}

// There are always as many registers as the code names.
void bind_register_budget(Binder& binder) {
  binder.ignore("CTAPOOL");
  if (binder.choose("DEALLOC TRY_ALLOC") == 0) return binder.do_nothing();
  binder.map([](uint32_t) { return true; });
}

void bind_fence(Binder& binder) {
  binder.ignore("ALL SC CTA SM GPU SYS VC MMIO VIEW ASYNC S G");
  binder.do_nothing();
}

void bind_cache_control(Binder& binder) {
  binder.ignore("E IV IVALL IVALLP WB WBALL PF PF1 PF2 RS RML2 LDCU C I U D DEEP SHALLOW");
  binder.do_nothing();
}

void bind_no_effect(Binder& binder) {
  binder.ignore("LE FLUSH");
  binder.do_nothing();
}

}  // namespace

InstructionRows control_flow_instructions() {
  return {{"BRA JMP", bind_branch},
          {"BRX BRXU JMX JMXU", bind_table_branch},
          {"CALL", bind_call},
          {"RET", bind_return},
          {"LEPC ULEPC", bind_load_pc},
          {"EXIT", bind_exit},
          {"BPT", bind_trap},
          {"BSSY", bind_convergence_start},
          {"BSYNC", bind_convergence_wait},
          {"BREAK", bind_break},
          {"BMOV", bind_convergence_move},
          {"WARPSYNC", bind_warp_sync},
          {"YIELD", bind_yield},
          {"NANOSLEEP", bind_sleep},
          {"USETMAXREG", bind_register_budget},
          {"MEMBAR FENCE", bind_fence},
          {"CCTL CCTLL UCCTL UTMACCTL", bind_cache_control},
          {"NOP ENDCOLLECTIVE ACQBULK PREEXIT USETSHMSZ PMTRIG ERRBAR CGAERRBAR DEPBAR LDGDEPBAR UTMACMDFLUSH",
           bind_no_effect}};
}

}  // namespace warpglass::emu
