#pragma once

#include "isa/instruction.h"

namespace warpglass {

// Reductions count too, also those that TMA or another block carries out.
inline bool is_atomic(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  return instruction.op_class == OpClass::atomic || name == "REDAS" || name == "UTMAREDG" || name == "UBLKRED";
}

}  // namespace warpglass
