#pragma once

#include "isa/program.h"

namespace warpglass {

// The kind of matrix product that a kernel's code has most of.
struct TensorUse {
  uint32_t input_bits = 0;  // 0 if it has none
  bool is_wgmma = false;
};

TensorUse tensor_use_of(const Program& program);

}  // namespace warpglass
