#include "isa/instruction.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace warpglass {
namespace {

constexpr int kControlShift = 105 - 64;

// Operands end at commas, or at a blank (RET has no comma), but not inside brackets or braces.
std::vector<Operand> parse_operands(std::string_view text) {
  std::vector<Operand> operands;
  operands.reserve(std::count(text.begin(), text.end(), ',') + 1);
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    if (letter == '[' || letter == '{' || letter == '(') ++depth;
    if (letter == ']' || letter == '}' || letter == ')') --depth;
    const bool inside_constant = letter == ' ' && at > 0 && text[at - 1] == ']' && text.substr(at + 1).starts_with('[');
    if (at < text.size() && (depth > 0 || inside_constant || (letter != ',' && letter != ' '))) continue;
    if (at > start) operands.push_back(parse_operand(text.substr(start, at - start)));
    start = at + 1;
  }
  return operands;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = trim(text.substr(word.size()));
  return word;
}

}  // namespace

ControlBits ControlBits::decode(uint64_t high_word) {
  const auto field = [&](int first, int bits) -> uint8_t {
    return high_word >> (kControlShift + first) & ((1 << bits) - 1);
  };
  return {field(0, 4), field(4, 1) == 0, field(5, 3), field(8, 3), field(11, 6), field(17, 3)};
}

uint64_t ControlBits::encode() const {
  const uint64_t bits =
      stall | (yield ? 0 : 1) << 4 | write_scoreboard << 5 | read_scoreboard << 8 | wait_mask << 11 | reuse << 17;
  return bits << kControlShift;
}

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

bool Instruction::reads_clock() const {
  return std::ranges::any_of(operands, [](const Operand& operand) {
    return operand.is(OperandKind::name) &&
           (operand.text.starts_with("SR_CLOCK") || operand.text.starts_with("SR_GLOBALTIMER"));
  });
}

uint32_t Instruction::access_bytes() const {
  if (mnemonic == "LDSM" || mnemonic == "STSM" || has("128") || has("F32x4") || has("F16x8") || has("BF16x8"))
    return 16;
  if (has("64") || has("F64") || has("S64") || has("U64") || has("F32x2") || has("F16x4") || has("BF16x4")) return 8;
  if (has("U16") || has("S16")) return 2;
  return has("U8") || has("S8") ? 1 : 4;
}

Instruction parse_instruction(uint32_t offset, std::string_view text, std::array<uint64_t, 2> encoding) {
  text = trim(text);
  Instruction instruction = {offset, std::string(text), encoding, ControlBits::decode(encoding[1])};
  bool guard_understood = true;
  if (text.starts_with('@')) {
    const Operand guard = parse_operand(take_word(text).substr(1));
    guard_understood = guard.is_predicate();
    if (guard_understood) instruction.guard = guard;
  }
  instruction.opcode = take_word(text);
  for (const std::string_view piece : split(instruction.opcode, '.')) {
    if (instruction.mnemonic.empty()) {
      instruction.mnemonic = piece;
    } else {
      instruction.modifiers.emplace_back(piece);
    }
  }
  if (!guard_understood) instruction.mnemonic.clear();
  instruction.operands = parse_operands(text);
  const OpcodeInfo info = opcode_info(instruction.mnemonic);
  instruction.op_class = info.op_class;
  instruction.space = info.space;
  return instruction;
}

std::string describe(const Instruction& instruction) {
  return fmt::format("0x{:04x} `{}`", instruction.offset, printable(instruction.text));
}

}  // namespace warpglass
