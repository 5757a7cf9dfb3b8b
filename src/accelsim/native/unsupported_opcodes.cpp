#include "accelsim/native/unsupported_opcodes.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::accelsim {
namespace {

// Those of isa/opcodes.cpp that Accel-Sim's table for Hopper lacks: sm_90's own, then those of earlier GPUs.
constexpr std::string_view kLackedMnemonics =
    "BGMMA ENDCOLLECTIVE NANOTRAP REDAS UCCTL ULEPC VHMNMX WARPGROUPSET "
    "BFE BFI BRK CAL CONT CSET CSETP DMNMX DSET FCMP ICMP IMADSP ISET JCAL PBK PCNT PEXIT PRET PSET QMMA RRO SSY SYNC "
    "TEXS TLD4S TLDS VADD VMAD VMNMX VSET VSETP VSHL VSHR XMAD";

// Every phase check is exported in a form that it knows.
bool is_known_mbarrier_form(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (instruction.has("PHASECHK") || opcode == "SYNCS.EXCH.64" || opcode == "SYNCS.ARRIVE.TRANS64" ||
      opcode == "SYNCS.ARRIVE.TRANS64.RED")
    return true;
  const auto effects = {"A1T0", "ART0", "A0TR", "A0T1", "A0TX"};
  return instruction.has("ARRIVE") &&
         std::any_of(effects.begin(), effects.end(), [&](const char* effect) { return instruction.has(effect); });
}

}  // namespace

bool stops_accel_sim(const Instruction& instruction) {
  static const std::vector<std::string_view> lacked = split(kLackedMnemonics, ' ');
  if (instruction.op_class == OpClass::mbarrier) return !is_known_mbarrier_form(instruction);
  // It has no cost for this one width.
  if (instruction.op_class == OpClass::wgmma && instruction.opcode.find(".64x48x") != std::string::npos) return true;
  return instruction.op_class == OpClass::unknown ||
         std::find(lacked.begin(), lacked.end(), instruction.mnemonic) != lacked.end();
}

}  // namespace warpglass::accelsim
