#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/opcodes.h"
#include "isa/operand.h"

namespace warpglass {

inline constexpr uint32_t kInstructionBytes = 16;
inline constexpr int kScoreboards = 6;
inline constexpr uint8_t kNoScoreboard = 7;

// The schedule that the compiler wrote into bits 105 to 125 of an instruction.
struct ControlBits {
  uint8_t stall = 1;                         // least cycles to this warp's next issue
  bool yield = false;                        // the scheduler should prefer another warp next
  uint8_t write_scoreboard = kNoScoreboard;  // raised until the result is written
  uint8_t read_scoreboard = kNoScoreboard;   // raised until the sources are read
  uint8_t wait_mask = 0;                     // scoreboards that must be zero before issue
  uint8_t reuse = 0;                         // source slots to keep in the operand cache

  static ControlBits decode(uint64_t high_word);
  uint64_t encode() const;
  bool operator==(const ControlBits&) const = default;
};

struct Instruction {
  uint32_t offset = 0;  // bytes from the start of the code
  std::string text;     // as disassembled, guard included
  std::array<uint64_t, 2> encoding = {};
  ControlBits control;

  Operand guard = {.kind = OperandKind::predicate, .index = kTruePredicate};
  std::string opcode;  // LDG.E.64
  std::string mnemonic;
  std::vector<std::string> modifiers;
  std::vector<Operand> operands;
  OpClass op_class = OpClass::unknown;
  Space space = Space::none;

  bool has(std::string_view modifier) const;
  bool is_guarded() const { return guard.index != kTruePredicate || guard.inverted; }
  uint32_t immediate_bits() const { return encoding[0] >> 32; }
  bool reads_clock() const;  // or the global timer
  // What one lane's address names in a load, store or atomic. For LDSM and STSM, a row.
  uint32_t access_bytes() const;
};

// `text` is "@!P0 OPCODE.MOD operands", without the semicolon.
Instruction parse_instruction(uint32_t offset, std::string_view text, std::array<uint64_t, 2> encoding);

// "0x00c0 `LDG.E R2, desc[UR4][R2.64]`", for messages.
std::string describe(const Instruction& instruction);

}  // namespace warpglass
