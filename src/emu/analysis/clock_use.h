#pragma once

#include "isa/program.h"

namespace warpglass::emu {

// Whether a reading of clock() or the global timer can reach a branch or an address. The trace then follows the
// emulator's crude clock, and not the model's.
bool is_steered_by_clock(const Program& program);

}  // namespace warpglass::emu
