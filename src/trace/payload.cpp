#include "trace/payload.h"

#include "isa/instruction.h"

namespace warpglass {

uint8_t step_words_of(const Instruction& instruction) {
  return (instruction.is_guarded() ? kStepGuardMask : kStepPlain) |
         (has_payload(instruction.op_class) ? kStepPayload : kStepPlain);
}

}  // namespace warpglass
