#include "isa/operand.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace warpglass {
namespace {

struct RegisterFile {
  std::string_view prefix;
  OperandKind kind;
  char last_letter;  // RZ, PT
  uint8_t last;
};

constexpr RegisterFile kRegisterFiles[] = {
    {"R", OperandKind::reg, 'Z', kZeroRegister},
    {"UR", OperandKind::uniform_reg, 'Z', kZeroUniformRegister},
    {"P", OperandKind::predicate, 'T', kTruePredicate},
    {"UP", OperandKind::uniform_predicate, 'T', kTruePredicate},
    {"B", OperandKind::convergence, 0, 15},
    {"SB", OperandKind::scoreboard, 0, 5},
};

void add_suffixes(std::string_view suffixes, Operand& operand) {
  for (const std::string_view suffix : split(suffixes, '.')) {
    if (suffix.empty() || suffix == "reuse") continue;
    if (!operand.text.empty()) operand.text += '.';
    operand.text += suffix;
  }
}

bool parse_register(std::string_view text, Operand& operand) {
  const std::string_view name = text.substr(0, text.find('.'));
  for (const RegisterFile& file : kRegisterFiles) {
    if (!name.starts_with(file.prefix)) continue;
    const std::string_view number = name.substr(file.prefix.size());
    const std::optional<int64_t> index =
        number.size() == 1 && number[0] == file.last_letter ? file.last : parse_integer(number);
    if (!index || *index < 0 || *index > file.last) return false;
    operand.kind = file.kind;
    operand.index = *index;
    add_suffixes(text.substr(name.size()), operand);
    return true;
  }
  return false;
}

// Reads "[R2.64+UR4+-0x8]" and any suffixes after it.
bool parse_brackets(std::string_view text, Operand& operand) {
  const size_t close = text.find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return false;
  for (const std::string_view term : split(text.substr(1, close - 1), '+')) {
    Operand part;
    if (const std::optional<int64_t> offset = parse_integer(term)) {
      operand.value = *offset;
    } else if (parse_register(term, part) && (part.is(OperandKind::reg) || part.is(OperandKind::uniform_reg))) {
      (part.is(OperandKind::reg) ? operand.base : operand.uniform_base) = part.index;
      add_suffixes(part.text, operand);
    } else {
      return false;
    }
  }
  add_suffixes(text.substr(close + 1), operand);
  return true;
}

bool parse_undecorated(std::string_view text, Operand& operand) {
  const size_t open = text.find('[');
  if (open == std::string_view::npos) return parse_register(text, operand);
  const std::string_view head = text.substr(0, open);
  const size_t last_open = text.rfind('[');
  if (head == "c" && last_open > open) {
    const std::optional<int64_t> bank = parse_integer(trim(text.substr(open + 1, text.find(']') - open - 1)));
    if (!bank || *bank < 0 || *bank > 31) return false;
    operand.kind = OperandKind::constant;
    operand.index = *bank;
    return parse_brackets(text.substr(last_open), operand);
  }
  if (!head.empty() && head != "desc" && head != "gdesc") return false;
  if (!parse_brackets(text.substr(last_open), operand)) return false;
  operand.kind = !head.empty() && last_open == open ? OperandKind::descriptor : OperandKind::address;
  operand.index = operand.uniform_base;
  return true;
}

}  // namespace

bool Operand::has_suffix(std::string_view suffix) const {
  const std::vector<std::string_view> suffixes = split(text, '.');
  return std::find(suffixes.begin(), suffixes.end(), suffix) != suffixes.end();
}

Operand parse_operand(std::string_view text) {
  if (const std::optional<int64_t> value = text.find("0x") < 2 ? parse_integer(text) : std::nullopt) {
    return {.kind = OperandKind::integer, .value = *value};
  }
  if (parse_real(text) || text.ends_with("INF") || text.ends_with("NAN"))
    return {.kind = OperandKind::real, .text = std::string(text)};

  Operand operand;
  std::string bare;
  for (const char letter : text) {
    if (letter == '|') {
      operand.absolute = true;
    } else if (bare.empty() && letter == '-') {
      operand.negated = true;
    } else if (bare.empty() && (letter == '~' || letter == '!')) {
      operand.inverted = true;
    } else {
      bare += letter;
    }
  }
  return parse_undecorated(bare, operand) ? operand : Operand{.text = std::string(text)};
}

}  // namespace warpglass
