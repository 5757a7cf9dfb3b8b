// What the trace format derives from an opcode. Import and export share it, so that each undoes the other.
#pragma once

#include "accelsim/files/record.h"
#include "isa/instruction.h"

namespace warpglass::accelsim {

// A SYNCS or ARRIVES instruction. `v` is the value of its second source register.
struct MbarrierRule {
  enum class Kind : uint8_t { none, init, update, try_wait, test };

  Kind kind = Kind::none;
  bool may_be_remote = false;
  // In an update, each lane arrives `arrivals + arrivals_per_v * v` times, and likewise adds bytes.
  int arrivals = 0;
  int arrivals_per_v = 0;
  int bytes = 0;
  int bytes_per_v = 0;
};

MbarrierRule mbarrier_rule(const Instruction& instruction);

// The 64 bits that SYNCS.EXCH stores.
struct MbarrierWord {
  uint32_t expected = 0;
  bool phase = false;

  static MbarrierWord decode(uint64_t bits);
  uint64_t encode() const;
};

// The record's `width` field, which is not always the true size of the access.
uint32_t recorded_width(const Instruction& instruction);

// The lanes whose addresses count: LDSM and STSM take a row from only some.
LaneMask addressing_lanes(const Instruction& instruction);

}  // namespace warpglass::accelsim
