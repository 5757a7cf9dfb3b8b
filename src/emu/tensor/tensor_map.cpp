#include "emu/tensor/tensor_map.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kMostBoxRows = 1 << 14;

struct TensorElement {
  uint8_t bytes;
  ElementType type;
};

// The first two are integers that no reduction takes.
constexpr TensorElement kTensorElements[] = {
    {1, ElementType::u32},          {2, ElementType::u32}, {4, ElementType::u32}, {4, ElementType::s32},
    {8, ElementType::u64},          {8, ElementType::s64}, {2, ElementType::f16}, {4, ElementType::f32},
    {4, ElementType::f32_flushing}, {8, ElementType::f64}, {2, ElementType::bf16}};

}  // namespace

TensorMap::TensorMap(const Words& words) : words_(words) {
  if (rank() > kMostTensorRank || field(2, 7, 4) >= std::size(kTensorElements) || (is_im2col() && rank() < 3))
    throw KernelError("the tensor map is not valid");
  if (field(2, 11, 2) != 0 && step(0) != 1) throw KernelError("a stride inside interleaved channels is not modelled");
}

uint32_t TensorMap::element_bytes() const { return kTensorElements[field(2, 7, 4)].bytes; }

ElementType TensorMap::element_type() const { return kTensorElements[field(2, 7, 4)].type; }

uint64_t TensorMap::stride(int dimension) const {
  return (words_[2 + dimension] | uint64_t{field(7, 4 * dimension - 4, 4)} << 32) * 16;
}

void TensorMap::begin_box(Box& box) const {
  box.rows = 0;
  box.row_bytes = box_size(0) * element_bytes();
  box.swizzle = {Swizzle::kChunkBytes << field(2, 13, 2)};
  box.pitch = box.swizzle.is_none() ? box.row_bytes : std::max(box.row_bytes, box.swizzle.width);
  box.strips.clear();
}

void TensorMap::add_rows(const Position& position, uint32_t count, Box& box) const {
  const uint32_t first_row = std::exchange(box.rows, box.rows + count);
  if (box.rows > kMostBoxRows) throw KernelError("the tensor map's box is larger than shared memory");
  const int64_t first_element = std::max<int64_t>(position[0], 0);
  const int64_t row_end = round_up<int64_t>(size(0), box.is_stored ? Swizzle::kChunkBytes / element_bytes() : 1);
  const int64_t elements = std::min(position[0] + box_size(0), row_end) - first_element;
  if (elements <= 0) return;
  Address address = (words_[0] | Address{words_[1]} << 32) + first_element * element_bytes();
  for (int dimension = 2; dimension < rank(); ++dimension) {
    if (position[dimension] < 0 || position[dimension] >= size(dimension)) return;
    address += position[dimension] * stride(dimension);
  }
  int64_t skipped = 0;
  int64_t end = 1;
  if (rank() > 1) {
    skipped = divide_up(std::max<int64_t>(-position[1], 0), step(1));
    end = std::min<int64_t>(count, divide_up(std::max<int64_t>(size(1) - position[1], 0), step(1)));
    address += (position[1] + skipped * step(1)) * stride(1);
  }
  if (end <= skipped) return;
  const BulkRows rows = {address, rank() > 1 ? static_cast<int64_t>(stride(1)) * step(1) : 0,
                         static_cast<uint32_t>(elements * element_bytes()), static_cast<uint32_t>(end - skipped)};
  box.strips.push_back({rows, static_cast<uint32_t>((first_row + skipped) * box.pitch +
                                                    (first_element - position[0]) * element_bytes())});
}

void TensorMap::cut_tile(const Coordinates& start, Box& box) const {
  begin_box(box);
  Position position;
  std::copy(start.begin(), start.end(), position.begin());
  const uint32_t rows = rank() > 1 ? divide_up<uint32_t>(box_size(1), step(1)) : 1;
  for (int carried = 0; carried < rank();) {
    add_rows(position, rows, box);
    for (carried = 2; carried < rank(); ++carried) {
      position[carried] += step(carried);
      if (position[carried] < start[carried] + int64_t{box_size(carried)}) break;
      position[carried] = start[carried];
    }
  }
}

// The coordinates are channel, the spatial dimensions from the innermost, and image.
void TensorMap::cut_im2col(const Coordinates& start, uint32_t packed_offsets, Box& box) const {
  begin_box(box);
  const int image = rank() - 1;
  const int bits = 16 / (rank() - 2);
  const auto corner = [&](int half, int dimension) {
    return static_cast<int32_t>(words_[14] << (32 - 16 * half - bits * dimension)) >> (32 - bits);
  };
  const auto end_of = [&](int dimension) { return size(dimension) + corner(1, dimension); };
  Position pixel;
  std::copy(start.begin(), start.end(), pixel.begin());
  for (const uint32_t pixels = field(15, 0, 16) + 1; box.rows < pixels;) {
    Position position = pixel;
    for (int dimension = 1; dimension < image; ++dimension)
      position[dimension] += packed_offsets >> bits * (dimension - 1) & ((1U << bits) - 1);
    const int64_t left_in_row = divide_up(std::max<int64_t>(end_of(1) - pixel[1], 1), step(1));
    add_rows(position, std::min<int64_t>(left_in_row, pixels - box.rows), box);
    int carried = 1;
    do {
      pixel[carried] = corner(0, carried);
      ++carried;
      pixel[carried] += carried == image ? 1 : step(carried);
    } while (carried < image && pixel[carried] >= end_of(carried));
  }
}

}  // namespace warpglass::emu
