#pragma once

#include <optional>
#include <vector>

#include "emu/tensor/tensor_map.h"

namespace warpglass::emu {

// What a tensor map says. Dimensions start with the contiguous one.
struct TensorLayout {
  struct Im2col {
    std::vector<int32_t> lower_corner, upper_corner;
    uint32_t pixels = 1;
  };

  Address address = 0;
  uint32_t type = 0;  // in the hardware's numbering
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> strides;  // in bytes, of all dimensions but the first
  std::vector<uint32_t> box;      // for im2col, only the channels
  std::vector<uint32_t> steps;    // empty for all 1
  uint32_t interleave = 0;
  uint32_t swizzle = 0;  // 16 << swizzle bytes
  uint32_t l2_promotion = 0;
  bool fills_with_nan = false;
  bool rounds_to_tf32 = false;
  std::optional<Im2col> im2col;
};

// Throws InputError, with the rule that is broken, for what TMA cannot do.
TensorMap::Words encode_tensor_map(const TensorLayout& layout);

}  // namespace warpglass::emu
