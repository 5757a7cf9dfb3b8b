// The arithmetic of one warp's tensor-core instruction: 16 rows of C += A B, bit for bit.
//
// Each element's exact products and C are aligned to the largest exponent among them, cut to a fixed number of bits,
// and added exactly; the sum is then truncated.
#pragma once

#include <cstdint>

#include "emu/bind/operands.h"

namespace warpglass::emu {

// In the order of kTensorTypeNames.
enum class TensorType : uint8_t { f16, bf16, tf32, e4m3, e5m2, s8, u8, b1 };
inline constexpr const char* kTensorTypeNames = "F16 BF16 TF32 E4M3 E5M2 S8 U8 B1";

enum class Accumulator : uint8_t { f32, f16, s32, s32_saturating };

inline constexpr int kTensorRows = 16;
inline constexpr int kMostTensorColumns = 256;
// A row of A or a column of B has 32 bytes, whatever their type.
inline constexpr int kDepthWords = 8;

// A or B as it is stored: words[w][i] is the w-th word along K of row or column i.
struct PackedMatrix {
  uint32_t words[kDepthWords][kMostTensorColumns];
};

// A or B decoded, by K and then by row or column.
struct TensorOperand {
  static constexpr int kMostDepth = 32;

  // `count` rows or columns, a multiple of 8.
  void decode(const PackedMatrix& packed, int count, TensorType element_type, bool negated = false);

  TensorType type;
  int depth;
  bool ordinary;  // finite, and far from the ends of float's range
  // The padding keeps the rows of one column in different sets of the host's cache.
  alignas(32) float values[kMostDepth][kMostTensorColumns + 8];
  alignas(32) int32_t exponents[kMostDepth][kMostTensorColumns + 8];  // for integer types, the values
};

// Puts the fragment of A that a warp holds in `count` (2 or 4) registers into rows `first_row` and up.
void pack_a_fragment(const Registers& registers, SourceRegisters fragment, int count, int first_row,
                     PackedMatrix& into);

// Uses A's rows from `first_row`. C, which is zero if absent, and D are fragments of `columns` columns in registers.
void multiply_accumulate(const TensorOperand& a, int first_row, const TensorOperand& b, int columns,
                         Accumulator accumulator, Registers& registers, const SourceRegisters* c, ResultRegisters d);

}  // namespace warpglass::emu
