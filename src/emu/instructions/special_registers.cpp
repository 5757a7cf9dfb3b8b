// S2R, S2UR and CS2R.
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"
#include "emu/machine/cluster.h"
#include "emu/machine/timed_clock.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kWarpSlots = 64;

struct WarpRegister {
  std::string_view name;
  uint64_t (*read)(const Warp&);
};

constexpr WarpRegister kWarpRegisters[] = {
    {"SRZ", [](const Warp&) -> uint64_t { return 0; }},
    {"SR_CTAID.X", [](const Warp& warp) -> uint64_t { return warp.block->position.x; }},
    {"SR_CTAID.Y", [](const Warp& warp) -> uint64_t { return warp.block->position.y; }},
    {"SR_CTAID.Z", [](const Warp& warp) -> uint64_t { return warp.block->position.z; }},
    {"SR_CgaCtaId", [](const Warp& warp) -> uint64_t { return warp.block->rank; }},
    {"SR_CgaSize", [](const Warp& warp) -> uint64_t { return warp.cluster->blocks.size(); }},
    {"SR_SWINHI", [](const Warp&) -> uint64_t { return kSharedWindow >> 32; }},
    {"SR_LMEMHIOFF", [](const Warp&) -> uint64_t { return LocalMemory::kBottom; }},
    {"SR_SMEMSZ", [](const Warp& warp) -> uint64_t { return warp.block->shared.size(); }},
    {"SR_VIRTUALSMID", [](const Warp& warp) -> uint64_t { return warp.block->sm; }},
    {"SR_VIRTID", [](const Warp& warp) -> uint64_t { return warp.block->sm << 20 | warp.index << 8; }},
    {"SR_VIRTCFG", [](const Warp& warp) -> uint64_t { return warp.cluster->launch.sms << 20 | kWarpSlots << 8 | 32; }},
};

struct ClockRegister {
  std::string_view name;
  int shift;  // the global timer counts about every second cycle
};

constexpr ClockRegister kClocks[] = {
    {"SR_CLOCKLO", 0}, {"SR_CLOCKHI", 32}, {"SR_GLOBALTIMERLO", 1}, {"SR_GLOBALTIMERHI", 33}};

// Without a timed reading, the virtual clock: it moves forward, but measures nothing.
uint64_t read_clock(Warp& warp, uint32_t offset) {
  const TimedClock* const timed = warp.cluster->launch.timed_clock;
  if (timed == nullptr) return warp.clock;
  const auto readings = timed->find({warp.block->index, warp.index, offset});
  if (readings == timed->end()) return warp.clock;
  return readings->second[std::min<size_t>(warp.timed_clock_reads[offset]++, readings->second.size() - 1)];
}

struct LaneRegister {
  std::string_view name;
  uint32_t (*of_lane)(uint32_t);
};

constexpr LaneRegister kLaneRegisters[] = {
    {"SR_LANEID", [](uint32_t lane) { return lane; }},
    {"SR_EQMASK", [](uint32_t lane) { return 1U << lane; }},
    {"SR_LTMASK", [](uint32_t lane) { return (1U << lane) - 1; }},
    {"SR_LEMASK", [](uint32_t lane) { return (2U << lane) - 1; }},
    {"SR_GTMASK", [](uint32_t lane) { return ~1U << lane; }},
    {"SR_GEMASK", [](uint32_t lane) { return ~0U << lane; }},
};

void write_whole(Warp& warp, ResultRegisters result, bool wide, uint64_t value, LaneMask lanes) {
  if (wide) return Result<uint64_t>{result}.broadcast(warp, value, lanes);
  Result<uint32_t>{result}.broadcast(warp, value, lanes);
}

void bind_special_register(Binder& binder) {
  const bool wide = binder.instruction().mnemonic == "CS2R" && !binder.take("32");
  const ResultRegisters result = binder.result_registers(wide ? 2 : 1);
  const std::string name = binder.take_operand(OperandKind::name).text;
  binder.facts().lane_local = true;
  if (name.size() == 8 && name.starts_with("SR_TID.") && name[7] >= 'X' && name[7] <= 'Z' && !wide) {
    return binder.run_scalar([result, axis = name[7] - 'X'](Registers& registers, LaneMask lanes) {
      const Warp& warp = static_cast<Warp&>(registers);
      result.write(registers, 0, warp.cluster->launch.thread_indices[warp.index][axis], lanes);
    });
  }
  for (const LaneRegister& known : kLaneRegisters) {
    if (known.name != name || wide) continue;
    Lanes values;
    for (int lane = 0; lane < kWarpLanes; ++lane) values[lane] = known.of_lane(lane);
    return binder.run_scalar([=](Registers& registers, LaneMask lanes) { result.write(registers, 0, values, lanes); });
  }
  for (const WarpRegister& known : kWarpRegisters) {
    if (known.name != name) continue;
    return binder.run([=, read = known.read](Registers& registers, LaneMask lanes) {
      Warp& warp = static_cast<Warp&>(registers);
      write_whole(warp, result, wide, read(warp), lanes);
    });
  }
  for (const ClockRegister& known : kClocks) {
    if (known.name != name) continue;
    return binder.control([=, offset = binder.instruction().offset](Warp& warp, LaneMask lanes, const Op& op) {
      warp.issue(op, lanes);
      write_whole(warp, result, wide, read_clock(warp, offset) >> known.shift, lanes);
    });
  }
  binder.reject("unknown special register");
}

}  // namespace

InstructionRows special_register_instructions() { return {{"S2R S2UR CS2R", bind_special_register}}; }

}  // namespace warpglass::emu
