#pragma once

#include <array>

#include "gpu/occupancy.h"
#include "model/sm/decode/timed_program.h"

namespace warpglass {

// When each pipe of a sub-core takes its next instruction.
struct Pipes {
  std::array<Cycle, kPipes> open_at = {};
  std::array<uint64_t, kPipes> busy = {};

  Cycle& operator[](Pipe pipe) { return open_at[static_cast<int>(pipe)]; }
};

using SubCorePipes = std::array<Pipes, kSubCores>;

}  // namespace warpglass
