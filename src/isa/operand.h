#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass {

inline constexpr uint8_t kZeroRegister = 255;
inline constexpr uint8_t kZeroUniformRegister = 63;
inline constexpr uint8_t kTruePredicate = 7;

enum class OperandKind : uint8_t {
  reg,                // R4
  uniform_reg,        // UR4
  predicate,          // P0
  uniform_predicate,  // UP0
  integer,            // 0x10
  real,               // 1.5, +INF; the exact bits are in the encoding
  constant,           // c[bank][R or UR + value]
  address,            // [R + UR + value], with any desc[] before it dropped
  convergence,        // B0
  scoreboard,         // SB0
  descriptor,         // desc[UR4], gdesc[UR4]
  name,               // anything else, kept as text: SR_TID.X, PR, gsb0, {1,2}
};

struct Operand {
  OperandKind kind = OperandKind::name;
  uint8_t index = 0;  // of the register, predicate, barrier or scoreboard; a constant's bank
  uint8_t base = kZeroRegister;
  uint8_t uniform_base = kZeroUniformRegister;
  bool negated = false;   // -x
  bool inverted = false;  // ~x or !P
  bool absolute = false;  // |x|
  int64_t value = 0;      // an integer, or the offset of a constant or address
  // A name or real as printed; for the others, the suffixes other than .reuse (H0_H0, B1, tnspA; an address's 64, U32,
  // X4).
  std::string text;

  bool is(OperandKind other) const { return kind == other; }
  bool is_predicate() const { return kind == OperandKind::predicate || kind == OperandKind::uniform_predicate; }
  bool has_suffix(std::string_view suffix) const;
};

// Never fails: what is not understood becomes a name, which matters only if the instruction is executed.
Operand parse_operand(std::string_view text);

}  // namespace warpglass
