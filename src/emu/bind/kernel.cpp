#include "emu/bind/kernel.h"

#include <algorithm>

#include "base/error.h"
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"
#include "emu/monitor.h"
#include "trace/payload.h"

namespace warpglass::emu {
namespace {

// Unused uniform registers get no room. An operand may stand for as many as eight.
uint32_t uniform_slots_of(const Program& program) {
  uint32_t highest = 0;
  for (const Instruction& instruction : program.instructions) {
    for (const Operand& operand : instruction.operands) {
      const uint32_t index = operand.is(OperandKind::uniform_reg) ? operand.index : operand.uniform_base;
      if (index != kZeroUniformRegister) highest = std::max(highest, index);
    }
  }
  return highest + 8;
}

// Rough cycles: enough to keep blocks that do equal work in step, and no input to any timing.
uint32_t virtual_cost(const Instruction& instruction) {
  switch (instruction.op_class) {
    case OpClass::load:
      return instruction.space == Space::global || instruction.space == Space::generic ? 120 : 12;
    case OpClass::mma:
      return 24;
    case OpClass::wgmma:
      return 128;
    default:
      return 4;
  }
}

bool has_effect(OpClass op_class) {
  return op_class == OpClass::wgmma || (op_class >= OpClass::load && op_class != OpClass::sleep);
}

struct WatchedHandler {
  Handler run;
  const void* closure;
  bool always_runs;
};

void run_watched(const Op& op, Registers& registers, LaneMask lanes) {
  const auto& handler = *static_cast<const WatchedHandler*>(op.closure);
  Warp& warp = static_cast<Warp&>(registers);
  ClusterMonitor& monitor = *warp.cluster->monitor;
  monitor.before(warp, lanes);
  if (handler.run != nullptr && (op.performs || handler.always_runs)) {
    Op plain = op;
    plain.closure = handler.closure;
    handler.run(plain, warp, lanes);
  }
  monitor.after(warp);
}

}  // namespace

Kernel::Kernel(const Program& program, const ConstantBanks& banks)
    : program_(program),
      banks_(banks),
      ops_(program.instructions.size() + 1),
      facts_(ops_.size()),
      first_register_slot_(1 + uniform_slots_of(program)),
      slots_(first_register_slot_) {
  for (uint32_t index = 0; index < program.instructions.size(); ++index) bind(index);
  static const std::string kPastTheEnd = "the warp has left the kernel's code";
  ops_.back().guard = {kTruePredicate, 0};
  bind_failure(program.instructions.size(), kPastTheEnd);
}

void Kernel::bind(uint32_t index) {
  const Instruction& instruction = program_.instructions[index];
  Op& op = ops_[index];
  op.guard = Binder::predicate_source(instruction.guard);
  op.step_words = step_words_of(instruction);
  op.cost = virtual_cost(instruction);
  op.effect = has_effect(instruction.op_class) ? 1 : 0;
  try {
    const BindFunction bind_instruction = find_instruction(instruction.mnemonic);
    if (bind_instruction == nullptr) {
      const std::string_view refusal = refusal_of(instruction.mnemonic);
      throw Unsupported{std::string(refusal.empty() ? "unknown instruction" : refusal)};
    }
    Binder binder(*this, instruction, op, facts_[index]);
    bind_instruction(binder);
    binder.finish();
  } catch (const Unsupported& unsupported) {
    bind_failure(index, rejections_[index] = unsupported.reason);
  }
}

void Kernel::tell_monitor_of(const std::vector<bool>& instructions) {
  for (size_t index = 0; index < instructions.size(); ++index) {
    if (!instructions[index]) continue;
    Op& op = ops_[index];
    op.closure = new (closures_.allocate(sizeof(WatchedHandler)))
        WatchedHandler{op.run, op.closure, std::exchange(facts_[index].always_runs, true)};
    op.run = run_watched;
  }
}

void Kernel::bind_failure(uint32_t index, const std::string& message) {
  ops_[index].closure = &message;
  ops_[index].run = [](const Op& op, Registers&, LaneMask) {
    throw KernelError("{}", *static_cast<const std::string*>(op.closure));
  };
  ops_[index].controls = true;
  facts_[index] = {.flow = Flow::stop, .always_runs = true};
}

std::optional<std::string> why_unsupported(const Instruction& instruction) {
  const Program program = {{instruction}};
  const ConstantBanks no_banks;
  const Kernel kernel(program, no_banks);
  if (kernel.rejections().empty()) return std::nullopt;
  return kernel.rejections().begin()->second;
}

}  // namespace warpglass::emu
