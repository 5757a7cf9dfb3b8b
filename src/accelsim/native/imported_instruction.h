#pragma once

#include "accelsim/files/record.h"
#include "accelsim/native/opcode_rules.h"

namespace warpglass::accelsim {

// "OPCODE.MODS Rdst, Rsrc, ...", with RZ first if nothing is written: the form that the model's dependence rule reads.
Instruction to_instruction(const Record& record);

// What import needs of an instruction at each execution.
struct ImportedInstruction {
  ImportedInstruction(const Instruction& instruction, uint32_t index_in_program);

  uint32_t index;
  uint8_t step_words;
  OpClass op_class;
  Space space;
  LaneMask lanes;
  uint32_t access_bytes;
  MbarrierRule mbarrier;
  BulkDirection direction;
  bool only_arrives;  // BAR.ARV
  bool has_effect;    // false for the forms of WARPGROUP and NANOSLEEP that make no event
};

}  // namespace warpglass::accelsim
