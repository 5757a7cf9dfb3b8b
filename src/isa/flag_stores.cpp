#include "isa/flag_stores.h"

namespace warpglass {
namespace {

// Room for a barrier, the choice of one thread and the flag's address.
constexpr size_t kMostInstructionsAfterFence = 32;
constexpr uint32_t kMostFlagBytes = 8;

}  // namespace

std::vector<bool> find_flag_stores(const Program& program) {
  std::vector<bool> flags(program.instructions.size());
  size_t end_of_reach = 0;
  for (size_t index = 0; index < flags.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    if (instruction.op_class == OpClass::memory_barrier && !instruction.has("CTA")) {
      end_of_reach = index + kMostInstructionsAfterFence;
    } else if (instruction.space == Space::global || instruction.space == Space::generic) {
      flags[index] = index < end_of_reach && instruction.op_class == OpClass::store &&
                     instruction.access_bytes() <= kMostFlagBytes;
      if (!flags[index]) end_of_reach = 0;
    }
  }
  return flags;
}

}  // namespace warpglass
