#include "emu/analysis/clock_use.h"

#include <algorithm>

#include "emu/analysis/liveness.h"

namespace warpglass::emu {

std::vector<uint32_t> steering_clock_reads(const Program& program) {
  std::vector<uint32_t> offsets;
  if (std::ranges::none_of(program.instructions, &Instruction::reads_clock)) return offsets;
  const ConstantBanks no_banks;
  const Kernel kernel(program, no_banks);
  const Liveness liveness = find_needed(kernel, std::vector<bool>(kernel.ops().size()));
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    if (liveness.needed[index] && program.instructions[index].reads_clock())
      offsets.push_back(program.instructions[index].offset);
  }
  return offsets;
}

}  // namespace warpglass::emu
