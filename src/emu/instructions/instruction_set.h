// Which function binds which mnemonic. To add an instruction, write its bind function and give it a row in its file.
#pragma once

#include <string_view>
#include <vector>

namespace warpglass::emu {

class Binder;

using BindFunction = void (*)(Binder&);

struct InstructionRow {
  std::string_view mnemonics;  // separated by blanks
  BindFunction bind;
};

using InstructionRows = std::vector<InstructionRow>;

InstructionRows integer_instructions();
InstructionRows logic_instructions();
InstructionRows float_instructions();
InstructionRows packed_integer_instructions();
InstructionRows half_instructions();
InstructionRows conversion_instructions();
InstructionRows packing_instructions();
InstructionRows special_function_instructions();
InstructionRows warp_wide_instructions();
InstructionRows mma_instructions();

InstructionRows control_flow_instructions();
InstructionRows special_register_instructions();
InstructionRows barrier_instructions();
InstructionRows mbarrier_instructions();
InstructionRows constant_instructions();
InstructionRows load_store_instructions();
InstructionRows atomic_instructions();
InstructionRows shared_copy_instructions();
InstructionRows bulk_copy_instructions();
InstructionRows wgmma_instructions();

// Why an instruction is out of scope, or nothing.
std::string_view refusal_of(std::string_view mnemonic);

// Null for an unknown mnemonic.
BindFunction find_instruction(std::string_view mnemonic);

}  // namespace warpglass::emu
