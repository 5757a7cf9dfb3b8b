#pragma once

#include "isa/program.h"

namespace warpglass::emu {

// The offsets of the readings of clock() or the global timer that can reach a branch or an address. The trace then
// follows the emulator's crude clock, and not the model's.
std::vector<uint32_t> steering_clock_reads(const Program& program);
inline bool is_steered_by_clock(const Program& program) { return !steering_clock_reads(program).empty(); }

}  // namespace warpglass::emu
