#include "accelsim/native/opcode_rules.h"

#include "base/text.h"

namespace warpglass::accelsim {
namespace {

constexpr uint64_t kCountModulus = 1 << 20;

}  // namespace

MbarrierRule mbarrier_rule(const Instruction& instruction) {
  using Kind = MbarrierRule::Kind;
  if (instruction.op_class == OpClass::async_copy_arrive)
    return instruction.has("TRANSCNT") ? MbarrierRule{.kind = Kind::update, .bytes = -1}
                                       : MbarrierRule{.kind = Kind::update, .arrivals = 1};
  if (instruction.op_class != OpClass::mbarrier) return {};
  if (instruction.has("EXCH")) return {Kind::init};
  if (instruction.has("PHASECHK")) return {instruction.has("TRYWAIT") ? Kind::try_wait : Kind::test};
  if (!instruction.has("ARRIVE")) return {};

  // A modifier such as A1T0 gives the arrivals and the bytes: none, one, R for +v, or X for -v.
  std::string_view effect = "A1TR";
  for (const std::string& modifier : instruction.modifiers) {
    if (modifier.size() == 4 && modifier[0] == 'A' && modifier[2] == 'T') effect = modifier;
  }
  const auto one_if = [](char letter, char wanted) { return letter == wanted ? 1 : 0; };
  return {Kind::update,           instruction.has("RED"), one_if(effect[1], '1'),
          one_if(effect[1], 'R'), one_if(effect[3], '1'), one_if(effect[3], 'R') - one_if(effect[3], 'X')};
}

MbarrierWord MbarrierWord::decode(uint64_t bits) {
  return {static_cast<uint32_t>((0 - (bits >> 1)) % kCountModulus), bits >> 63 != 0};
}

uint64_t MbarrierWord::encode() const {
  const uint64_t field = (0 - uint64_t{expected}) % kCountModulus;
  return field << 1 | field << 43 | (phase ? uint64_t{1} << 63 : 0);
}

uint32_t recorded_width(const Instruction& instruction) {
  for (const std::string_view modifier : instruction.modifiers) {
    const int64_t bits = parse_integer(modifier.substr(modifier.starts_with('U') ? 1 : 0)).value_or(0);
    if (bits >= 8) return bits / 8;
  }
  return 4;
}

LaneMask addressing_lanes(const Instruction& instruction) {
  if ((instruction.mnemonic != "LDSM" && instruction.mnemonic != "STSM") || instruction.has("4")) return kAllLanes;
  return instruction.has("2") ? 0xffff : 0xff;
}

}  // namespace warpglass::accelsim
