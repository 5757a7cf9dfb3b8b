#include "coverage/form_census.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/error.h"
#include "base/zstd.h"
#include "isa/program.h"
#include "launch/nvdisasm.h"

namespace warpglass {
namespace {

// Bits 0 to 8 are the operation, and 9 to 11 the kinds of its operands. Modifiers are in bits 72 to 104, in the top of
// the second source's field unless an immediate fills it, and in the third's if the operation is not arithmetic.
uint64_t form_of(const FormCensus::Encoding& word) {
  const uint64_t operand_kinds = word[0] >> 9 & 7;
  const bool is_arithmetic = (word[0] & 0x100) == 0;
  const bool has_immediate = is_arithmetic && (operand_kinds == 2 || operand_kinds == 4);
  const uint64_t second_source = has_immediate ? 0 : word[0] >> 53;
  const uint64_t modifiers = word[1] & (is_arithmetic ? 0x1ffffffff00 : 0x1ffffffffff);
  return (word[0] & 0xfff) | second_source << 12 | modifiers << 23;
}

}  // namespace

std::vector<uint32_t> FormCensus::add(std::string_view code) {
  std::array<uint64_t, 1024> recent;
  recent.fill(~uint64_t{0});
  std::vector<uint32_t> numbers;
  std::vector<Encoding> fresh;
  for (size_t at = 0; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
    Encoding word;
    std::memcpy(word.data(), code.data() + at, kInstructionBytes);
    const uint64_t form = form_of(word);
    if (std::exchange(recent[form * 0x9e3779b97f4a7c15 >> 54], form) != form) fresh.push_back(word);
  }
  {
    const std::lock_guard lock(mutex_);
    for (const Encoding& word : fresh) {
      const auto [entry, is_new] = number_of_form_.try_emplace(form_of(word), examples_.size());
      if (is_new) examples_.push_back(word);
      numbers.push_back(entry->second);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return {numbers.begin(), std::unique(numbers.begin(), numbers.end())};
}

std::vector<Instruction> FormCensus::disassemble_examples() const {
  if (examples_.empty()) return {};
  Program program = parse_listing(disassemble(bytes_of(std::span(examples_))), "nvdisasm's output");
  if (program.instructions.size() != examples_.size()) throw InputError("nvdisasm left out some instructions");
  // Out of its place, a branch may seem to lead before the start of the code.
  for (Instruction& example : program.instructions) {
    for (Operand& operand : example.operands) {
      if (example.op_class == OpClass::branch && operand.value < 0) operand.value = 0;
    }
  }
  return std::move(program.instructions);
}

}  // namespace warpglass
