#include "accelsim/native/imported_instruction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "trace/payload.h"

namespace warpglass::accelsim {
namespace {

std::string operand_text(const std::string& name) {
  if (name == "R255") return "RZ";
  return name.starts_with("UR") && parse_integer(name.substr(2)) >= kZeroUniformRegister ? "URZ" : name;
}

// The tracer calls the first operand the destination, whatever it is. So a register that BAR or RET reads is listed as
// written, and the result of an instruction that first writes a predicate as read.
bool first_register_is_written(const RecordForm& form, std::string_view mnemonic, OpClass op_class) {
  if (form.destinations.empty()) {
    return !form.sources.empty() &&
           (mnemonic == "SHFL" || mnemonic == "ATOM" || mnemonic == "ATOMG" || mnemonic == "LOP3" || mnemonic == "LOP");
  }
  return op_class != OpClass::block_barrier && op_class != OpClass::sleep &&
         (op_class != OpClass::branch || mnemonic == "BMOV");
}

BulkDirection bulk_direction(const Instruction& instruction) {
  const std::string& mnemonic = instruction.mnemonic;
  if (mnemonic == "UTMAPF" || mnemonic == "UBLKPF") return BulkDirection::prefetch;
  if (instruction.opcode.find(".S.S") != std::string::npos) return BulkDirection::shared_to_shared;
  if (mnemonic == "UTMAREDG" || mnemonic == "UBLKRED") return BulkDirection::reduce;
  return mnemonic == "UTMASTG" || instruction.opcode.starts_with("UBLKCP.G") ? BulkDirection::store
                                                                             : BulkDirection::load;
}

}  // namespace

Instruction to_instruction(const Record& record) {
  const RecordForm& form = *record.form;
  const std::string_view mnemonic = std::string_view(form.opcode).substr(0, form.opcode.find('.'));
  const OpClass op_class = opcode_info(mnemonic).op_class;
  std::vector<std::string> operands;
  if (form.is_bulk || !first_register_is_written(form, mnemonic, op_class)) operands.emplace_back("RZ");
  if (form.opcode.find("DEPBAR.LE") != std::string::npos) {
    operands.push_back(fmt::format("{:#x}", static_cast<uint8_t>(record.immediates[0])));
  } else if (!form.is_bulk) {
    for (const std::string& name : form.destinations) operands.push_back(operand_text(name));
    for (const std::string& name : form.sources) operands.push_back(operand_text(name));
  }
  if (form.commits) operands.emplace_back("gsb0");
  return parse_instruction(form.pc, fmt::format("{} {}", form.opcode, fmt::join(operands, ", ")),
                           {0, ControlBits{}.encode()});
}

ImportedInstruction::ImportedInstruction(const Instruction& instruction, uint32_t index_in_program)
    : index(index_in_program),
      step_words(step_words_of(instruction)),
      op_class(instruction.op_class),
      space(instruction.space),
      lanes(addressing_lanes(instruction)),
      access_bytes(instruction.access_bytes()),
      mbarrier(mbarrier_rule(instruction)),
      direction(bulk_direction(instruction)),
      only_arrives(instruction.has("ARV")),
      has_effect(op_class == OpClass::warpgroup ? instruction.has("ARRIVE") || instruction.has("WAIT")
                                                : !instruction.has("SYNCS")) {}

}  // namespace warpglass::accelsim
