#include "emu/instructions/instruction_set.h"

#include <unordered_map>

#include "base/text.h"
#include "isa/opcodes.h"

namespace warpglass::emu {

std::string_view refusal_of(std::string_view mnemonic) {
  if (opcode_info(mnemonic).op_class == OpClass::texture) return "textures and surfaces are not supported";
  return mnemonic == "LDGMC" ? "memory that spans several GPUs is not supported" : "";
}

BindFunction find_instruction(std::string_view mnemonic) {
  static const auto table = [] {
    std::unordered_map<std::string_view, BindFunction> by_mnemonic;
    for (const auto rows : {
             integer_instructions,   logic_instructions,       float_instructions,        packed_integer_instructions,
             half_instructions,      conversion_instructions,  packing_instructions,      special_function_instructions,
             warp_wide_instructions, mma_instructions,         control_flow_instructions, special_register_instructions,
             barrier_instructions,   mbarrier_instructions,    constant_instructions,     load_store_instructions,
             atomic_instructions,    shared_copy_instructions, bulk_copy_instructions,    wgmma_instructions,
         }) {
      for (const InstructionRow& row : rows()) {
        for (const std::string_view name : split(row.mnemonics, ' ')) by_mnemonic.emplace(name, row.bind);
      }
    }
    return by_mnemonic;
  }();
  const auto found = table.find(mnemonic);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace warpglass::emu
