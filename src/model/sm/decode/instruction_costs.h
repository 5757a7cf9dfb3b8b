#pragma once

#include "model/sm/decode/timed_program.h"

namespace warpglass {

// Pipe, action and costs, from the opcode alone.
TimedInstruction cost_of(const Instruction& instruction, const GpuConfig& gpu);
bool has_wide_product(const Instruction& instruction);

// Of one warp's mma.sync or one warpgroup's WGMMA.
struct MatrixShape {
  uint32_t m = 16;
  uint32_t n = 8;
  uint32_t k = 16;
  uint32_t input_bits = 16;
  bool sparse = false;
};

MatrixShape matrix_shape_of(const Instruction& instruction);

}  // namespace warpglass
