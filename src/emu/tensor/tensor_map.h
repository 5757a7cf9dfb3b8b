// TMA's descriptor of a tensor, and the rows of global memory that a box of it covers.
#pragma once

#include <array>
#include <vector>

#include "emu/instructions/atomic_operator.h"
#include "emu/tensor/swizzle.h"
#include "trace/events.h"

namespace warpglass::emu {

inline constexpr int kMostTensorRank = 5;
using Coordinates = std::array<int32_t, kMostTensorRank>;

// Rows that are evenly spaced in global memory and follow each other in the box.
struct Strip {
  BulkRows rows;
  uint32_t box_offset;  // of the first row's first byte, before the swizzle
};

// What one instruction moves. Whatever no strip covers is out of bounds.
struct Box {
  uint32_t rows = 0;
  uint32_t row_bytes = 0;
  uint32_t pitch = 0;  // between rows in shared memory
  Swizzle swizzle;
  std::vector<Strip> strips;
  bool is_stored = false;  // a store writes whole chunks, even past the end of a row

  uint32_t bytes() const { return rows * row_bytes; }
  uint32_t extent() const { return rows * pitch; }
};

class TensorMap {
 public:
  // Only these count, though the API's structure is twice as large.
  using Words = std::array<uint32_t, 16>;

  // Throws KernelError if they describe no tensor.
  explicit TensorMap(const Words& words);

  int rank() const { return static_cast<int>(field(2, 4, 3)) + 1; }
  bool is_im2col() const { return field(2, 0, 1) != 0; }
  uint32_t element_bytes() const;
  ElementType element_type() const;
  bool fills_with_nan() const { return field(2, 15, 1) != 0; }
  bool rounds_to_tf32() const { return field(2, 16, 1) != 0; }

  void cut_tile(const Coordinates& start, Box& box) const;
  void cut_im2col(const Coordinates& start, uint32_t packed_offsets, Box& box) const;

 private:
  uint32_t field(int word, int first, int bits) const { return words_[word] >> first & ((1U << bits) - 1); }
  int64_t size(int dimension) const { return int64_t{words_[8 + dimension]} + 1; }
  int64_t step(int dimension) const { return field(13, 3 * dimension, 3) + 1; }
  uint64_t stride(int dimension) const;
  uint32_t box_size(int dimension) const {
    return (dimension == 0 ? field(13, 24, 8) : field(14, 8 * dimension - 8, 8)) + 1;
  }

  using Position = std::array<int64_t, kMostTensorRank>;
  void begin_box(Box& box) const;
  // Adds `count` rows that start at `position` and step along dimension 1.
  void add_rows(const Position& position, uint32_t count, Box& box) const;

  Words words_;
};

}  // namespace warpglass::emu
