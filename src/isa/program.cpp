#include "isa/program.h"

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

// The number inside the comment that `text` starts with.
std::optional<uint64_t> commented_number(std::string_view text) {
  const size_t end = text.find("*/", 2);
  if (!text.starts_with("/*") || end == std::string_view::npos) return std::nullopt;
  return parse_hex(trim(text.substr(2, end - 2)));
}

}  // namespace

Program parse_listing(std::string_view listing, const std::string& source) {
  Program program;
  program.instructions.reserve(listing.size() / 180);
  for (int number = 1; !listing.empty(); ++number) {
    const std::string_view line = trim(take_line(listing));
    if (!line.starts_with("/*")) continue;
    const std::optional<uint64_t> offset = commented_number(line);
    const size_t semicolon = line.rfind(';');
    const size_t start = line.find("*/") + 2;
    if (!offset || semicolon == std::string_view::npos || semicolon < start)
      throw InputError("{}:{}: this is not an instruction", source, number);
    if (*offset != program.instructions.size() * kInstructionBytes) {
      throw InputError("{}:{}: offset 0x{:x} is out of sequence", source, number, *offset);
    }
    const std::optional<uint64_t> low = commented_number(trim(line.substr(semicolon + 1)));
    const std::optional<uint64_t> high = commented_number(trim(take_line(listing)));
    if (!low || !high)
      throw InputError("{}:{}: the encoding is missing; disassemble with `nvdisasm -hex`", source, number);
    ++number;
    program.instructions.push_back(parse_instruction(*offset, line.substr(start, semicolon - start), {*low, *high}));
  }
  if (program.instructions.empty()) throw InputError("{} holds no instructions", source);
  return program;
}

std::string to_listing(const Instruction& instruction) {
  return fmt::format("/*{:04x}*/ {} ; /* 0x{:016x} */\n/* 0x{:016x} */\n", instruction.offset, instruction.text,
                     instruction.encoding[0], instruction.encoding[1]);
}

}  // namespace warpglass
