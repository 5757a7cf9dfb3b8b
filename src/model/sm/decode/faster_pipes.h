#pragma once

#include <span>

#include "model/sm/decode/timed_program.h"

namespace warpglass {

// The compiler spaces the instructions of a pipe by its interval on Hopper. Where `gpu` has a shorter one, this takes
// the difference out of the stall counts, as far as the latencies of results allow. The order stays.
void shorten_stalls_for_faster_pipes(std::span<TimedInstruction> code, const GpuConfig& gpu);

}  // namespace warpglass
