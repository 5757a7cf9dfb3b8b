#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa/instruction.h"

namespace warpglass {

// A kernel's code. Parsed from a listing, instruction i is at offset 16 i; an imported trace's may be in any order.
struct Program {
  std::vector<Instruction> instructions;
  bool has_control_bits = true;
};

// Reads what `nvdisasm -hex` prints. Throws InputError that starts with `source` and the line.
Program parse_listing(std::string_view listing, const std::string& source);

// One instruction as parse_listing reads it.
std::string to_listing(const Instruction& instruction);

}  // namespace warpglass
