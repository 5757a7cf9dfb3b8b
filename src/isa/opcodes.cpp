#include "isa/opcodes.h"

#include <unordered_map>

#include "base/text.h"

namespace warpglass {
namespace {

struct OpcodeRow {
  OpcodeInfo info;
  std::string_view mnemonics;
};

// sm_90, and the mnemonics of sm_60 to sm_89 that imported traces hold.
constexpr OpcodeRow kOpcodeRows[] = {
    {{OpClass::nop}, "NOP YIELD ENDCOLLECTIVE ACQBULK PREEXIT USETSHMSZ PMTRIG ERRBAR CGAERRBAR"},
    {{OpClass::fma}, "FADD FMUL FFMA FADD32I FMUL32I FFMA32I FSWZADD RRO"},
    {{OpClass::integer_multiply}, "IMAD VIADD IMUL IDP IDP4A IMUL32I IMADSP XMAD"},
    {{OpClass::alu},
     "IADD3 IADD IADD32I IABS ISETP ISET ICMP IMNMX VIMNMX VIMNMX3 VIADDMNMX VABSDIFF VABSDIFF4 ISCADD ISCADD32I LEA "
     "LOP "
     "LOP3 LOP32I PLOP3 PSET PSETP CSET CSETP SHF SHL SHR BFE BFI BMSK SGXT PRMT MOV MOV32I SEL FSEL FSET FSETP FCMP "
     "FMNMX "
     "F2FP F2IP I2FP I2I I2IP P2R R2P VOTE CS2R LEPC RPCMOV VADD VMAD VMNMX VSET VSETP VSHL VSHR"},
    {{OpClass::half}, "HADD2 HMUL2 HFMA2 HMNMX2 HSET2 HSETP2 HADD2_32I HMUL2_32I HFMA2_32I VHMNMX"},
    {{OpClass::fp64}, "DADD DMUL DFMA DSETP DSET DMNMX"},
    {{OpClass::special_function}, "MUFU F2F F2I I2F FRND POPC FLO BREV FCHK"},
    {{OpClass::uniform},
     "UIADD3 UIMAD UISETP ULEA ULOP ULOP3 ULOP32I UPLOP3 UPSETP USHF USHL USHR UBMSK USGXT UPRMT UMOV USEL UP2UR UR2UP "
     "UPOPC "
     "UFLO UBREV UCLEA ULDC UF2FP ULEPC VOTEU R2UR"},
    {{OpClass::branch},
     "BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET EXIT KILL BSSY BSYNC BREAK BMOV WARPSYNC ELECT BPT RTT SSY SYNC PBK "
     "BRK "
     "PCNT CONT PEXIT PRET NANOTRAP"},
    {{OpClass::special_register}, "S2R S2UR B2R R2B GETLMEMBASE SETLMEMBASE SETCTAID QSPC"},
    {{OpClass::warp_reduce}, "REDUX MATCH"},
    {{OpClass::shuffle}, "SHFL MOVM"},
    {{OpClass::mma}, "HMMA IMMA DMMA BMMA QMMA"},
    {{OpClass::wgmma}, "HGMMA QGMMA IGMMA BGMMA"},
    {{OpClass::async_commit}, "LDGDEPBAR"},
    {{OpClass::bulk_commit}, "UTMACMDFLUSH"},
    {{OpClass::dependency_wait}, "DEPBAR"},
    {{OpClass::memory_barrier}, "MEMBAR"},
    {{OpClass::proxy_fence}, "FENCE"},
    {{OpClass::cache_control}, "CCTL CCTLL CCTLT UCCTL UTMACCTL"},
    {{OpClass::register_budget}, "USETMAXREG"},
    {{OpClass::texture}, "TEX TEXS TLD TLDS TLD4 TLD4S TMML TXD TXQ SULD SUST SUATOM SURED SUQUERY"},
    {{OpClass::constant_load, Space::constant}, "LDC"},
    {{OpClass::load, Space::global}, "LDG"},
    {{OpClass::load, Space::shared}, "LDS LDSM"},
    {{OpClass::load, Space::local}, "LDL"},
    {{OpClass::load, Space::generic}, "LD"},
    {{OpClass::store, Space::global}, "STG"},
    {{OpClass::store, Space::shared}, "STS STSM"},
    {{OpClass::store, Space::local}, "STL"},
    {{OpClass::store, Space::generic}, "ST"},
    {{OpClass::atomic, Space::global}, "ATOMG REDG"},
    {{OpClass::atomic, Space::shared}, "ATOMS"},
    {{OpClass::atomic, Space::generic}, "ATOM RED"},
    {{OpClass::async_copy, Space::global}, "LDGSTS"},
    {{OpClass::remote_store, Space::remote_shared}, "STAS REDAS"},
    {{OpClass::bulk_copy}, "UTMALDG UTMASTG UTMAREDG UTMAPF UBLKCP UBLKRED UBLKPF"},
    {{OpClass::mbarrier}, "SYNCS"},
    {{OpClass::async_copy_arrive}, "ARRIVES"},
    {{OpClass::block_barrier}, "BAR"},
    {{OpClass::cluster_arrive}, "UCGABAR_ARV"},
    {{OpClass::cluster_wait}, "UCGABAR_WAIT"},
    {{OpClass::warpgroup}, "WARPGROUP WARPGROUPSET"},
    {{OpClass::sleep}, "NANOSLEEP"},
};

}  // namespace

std::string_view name_of(Space space) {
  constexpr std::string_view kNames[] = {"global",        "shared",  "local", "constant",
                                         "remote shared", "generic", "none",  "none"};
  return kNames[static_cast<int>(space)];
}

OpcodeInfo opcode_info(std::string_view mnemonic) {
  static const auto table = [] {
    std::unordered_map<std::string_view, OpcodeInfo> by_mnemonic;
    for (const OpcodeRow& row : kOpcodeRows) {
      for (const std::string_view name : split(row.mnemonics, ' ')) by_mnemonic.emplace(name, row.info);
    }
    return by_mnemonic;
  }();
  const auto found = table.find(mnemonic);
  return found == table.end() ? OpcodeInfo{} : found->second;
}

}  // namespace warpglass
