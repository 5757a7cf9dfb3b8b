#pragma once

#include "isa/instruction.h"

namespace warpglass::accelsim {

// Whether Accel-Sim 2.0 stops at the exported record of this sm_90 instruction.
bool stops_accel_sim(const Instruction& instruction);

}  // namespace warpglass::accelsim
