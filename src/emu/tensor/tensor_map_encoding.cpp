#include "emu/tensor/tensor_map_encoding.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::emu {
namespace {

void require_of_layout(bool holds, const char* rule) {
  if (!holds) throw InputError("{}", rule);
}

template <class Value>
bool are_within(const std::vector<Value>& values, int64_t least, int64_t most) {
  return std::ranges::all_of(
      values, [&](Value value) { return std::cmp_greater_equal(value, least) && std::cmp_less_equal(value, most); });
}

void encode_corners(const TensorLayout::Im2col& im2col, size_t rank, TensorMap::Words& words) {
  require_of_layout(rank >= 3 && im2col.lower_corner.size() == rank - 2 && im2col.upper_corner.size() == rank - 2,
                    "im2col needs 3 to 5 dimensions, and corners for all but two");
  require_of_layout(im2col.pixels >= 1 && im2col.pixels <= 1024, "a column must have 1 to 1,024 pixels");
  const uint32_t bits = 16 / (rank - 2);
  for (const bool upper : {false, true}) {
    const std::vector<int32_t>& corner = upper ? im2col.upper_corner : im2col.lower_corner;
    require_of_layout(are_within(corner, -(1 << (bits - 1)), (1 << (bits - 1)) - 1), "a corner is too far out");
    for (size_t axis = 0; axis < corner.size(); ++axis)
      words[14] |= (corner[axis] & ((1U << bits) - 1)) << (bits * axis + (upper ? 16 : 0));
  }
  words[15] = im2col.pixels - 1;
}

}  // namespace

TensorMap::Words encode_tensor_map(const TensorLayout& layout) {
  constexpr uint32_t kFirstFloatType = 6, kLastType = 10;
  constexpr uint64_t kAlignment = Swizzle::kChunkBytes;
  const size_t rank = layout.sizes.size();
  require_of_layout(rank >= 1 && rank <= kMostTensorRank && are_within(layout.sizes, 1, int64_t{1} << 32) &&
                        layout.strides.size() == rank - 1 && layout.box.size() == (layout.im2col ? 1 : rank),
                    "the array needs 1 to 5 dimensions, none of them empty, and the box as many");
  require_of_layout(are_within(layout.box, 1, 256), "each side of the box must be from 1 to 256");
  require_of_layout(layout.steps.size() <= rank && are_within(layout.steps, 1, 8), "each step must be from 1 to 8");
  require_of_layout(
      layout.type <= kLastType && layout.interleave <= 2 && layout.swizzle <= 3 && layout.l2_promotion <= 3,
      "Hopper has no such element type, interleave, swizzle or L2 promotion");
  require_of_layout(layout.address % kAlignment == 0 && are_within(layout.strides, 0, (int64_t{1} << 40) - 1) &&
                        std::ranges::all_of(layout.strides, [](uint64_t stride) { return stride % kAlignment == 0; }),
                    "the array's start and its strides must be multiples of 16 bytes");
  require_of_layout(!layout.fills_with_nan || layout.type >= kFirstFloatType,
                    "only floating-point arrays can be filled with NaN");

  TensorMap::Words words = {static_cast<uint32_t>(layout.address), static_cast<uint32_t>(layout.address >> 32)};
  words[2] = (layout.im2col ? 1 : 0) | (rank - 1) << 4 | layout.type << 7 | layout.interleave << 11 |
             layout.swizzle << 13 | uint32_t{layout.fills_with_nan} << 15 | uint32_t{layout.rounds_to_tf32} << 16 |
             layout.l2_promotion << 17;
  for (size_t axis = 0; axis < layout.strides.size(); ++axis) {
    words[3 + axis] = layout.strides[axis] / kAlignment;
    words[7] |= layout.strides[axis] >> 36 << 4 * axis;
  }
  for (size_t axis = 0; axis < rank; ++axis) words[8 + axis] = layout.sizes[axis] - 1;
  for (size_t axis = 0; axis < layout.steps.size(); ++axis) words[13] |= (layout.steps[axis] - 1) << 3 * axis;
  words[13] |= (layout.box[0] - 1) << 24;
  for (size_t axis = 1; axis < layout.box.size(); ++axis) words[14] |= (layout.box[axis] - 1) << 8 * (axis - 1);
  if (layout.im2col) encode_corners(*layout.im2col, rank, words);

  if (layout.interleave != 0) return words;
  const uint32_t row_bytes = layout.box[0] * TensorMap(words).element_bytes();
  if (row_bytes % kAlignment != 0 || (layout.swizzle != 0 && row_bytes > kAlignment << layout.swizzle)) {
    throw InputError("a row of the box has {} bytes; it must be a multiple of 16, and no wider than a swizzle",
                     row_bytes);
  }
  return words;
}

}  // namespace warpglass::emu
