#include "emu/analysis/clock_use.h"

#include <algorithm>

#include "emu/analysis/liveness.h"

namespace warpglass::emu {
namespace {

bool reads_clock(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const Operand& operand) {
    return operand.is(OperandKind::name) &&
           (operand.text.starts_with("SR_CLOCK") || operand.text.starts_with("SR_GLOBALTIMER"));
  });
}

}  // namespace

bool is_steered_by_clock(const Program& program) {
  if (std::ranges::none_of(program.instructions, reads_clock)) return false;
  const ConstantBanks no_banks;
  const Kernel kernel(program, no_banks);
  const Liveness liveness = find_needed(kernel, std::vector<bool>(kernel.ops().size()));
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    if (liveness.needed[index] && reads_clock(program.instructions[index])) return true;
  }
  return false;
}

}  // namespace warpglass::emu
