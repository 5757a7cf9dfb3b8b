#include "emu/tensor/tensor_core.h"

#include <cmath>
#include <cstring>

#include "emu/instructions/float_formats.h"

namespace warpglass::emu {
namespace {

constexpr int kTile = 8;  // columns, as in a fragment
constexpr int32_t kExponentOfZero = -1000;
constexpr int32_t kOrdinaryExponent = 48;

using TileFloats = float __attribute__((vector_size(4 * kTile)));
using TileIntegers = int32_t __attribute__((vector_size(4 * kTile)));
using Tile = uint32_t[kTensorRows][kTile];

int32_t unbiased_exponent(float value) { return static_cast<int32_t>(bits_of(value) >> 23 & 0xff) - 127; }

template <int kBits, class ToFloat>
void decode_floats(TensorOperand& operand, const PackedMatrix& packed, int count, bool negated, int32_t least_exponent,
                   ToFloat to_float) {
  constexpr int kPerWord = 32 / kBits;
  const uint32_t sign = negated ? kFloatSign : 0;
  uint32_t extreme = 0;
  operand.depth = kDepthWords * kPerWord;
  for (int k = 0; k < operand.depth; ++k) {
    const uint32_t* __restrict const words = packed.words[k / kPerWord];
    float* __restrict const values = operand.values[k];
    int32_t* __restrict const exponents = operand.exponents[k];
    const int shift = k % kPerWord * kBits;
    for (int at = 0; at < count / kTile * kTile; ++at) {
      const uint32_t bits = bits_of(to_float(words[at] >> shift & ~0U >> (32 - kBits))) ^ sign;
      const int32_t exponent = std::max(unbiased_exponent(float_of(bits)), least_exponent);
      values[at] = float_of(bits);
      exponents[at] = bits << 1 == 0 ? kExponentOfZero : exponent;
      extreme |= ones_if(bits << 1 != 0) & ones_if(std::abs(exponent) > kOrdinaryExponent);
    }
  }
  operand.ordinary = extreme == 0;
}

void decode_integers(TensorOperand& operand, const PackedMatrix& packed, int count) {
  const bool bits = operand.type == TensorType::b1;
  const uint32_t sign = operand.type == TensorType::s8 ? 0x80 : 0;
  operand.depth = bits ? kDepthWords : 4 * kDepthWords;
  for (int k = 0; k < operand.depth; ++k) {
    for (int at = 0; at < count; ++at) {
      operand.exponents[k][at] =
          bits ? packed.words[k][at] : ((packed.words[k / 4][at] >> k % 4 * 8 & 0xff) ^ sign) - sign;
    }
  }
}

void decode_operand(TensorOperand& operand, const PackedMatrix& packed, int count, bool negated) {
  switch (operand.type) {
    case TensorType::f16:
      return decode_floats<16>(operand, packed, count, negated, -14, [](uint32_t bits) { return from_f16(bits); });
    case TensorType::bf16:
      return decode_floats<16>(operand, packed, count, negated, -126, [](uint32_t bits) { return from_bf16(bits); });
    case TensorType::tf32:
      return decode_floats<32>(operand, packed, count, negated, -126,
                               [](uint32_t bits) { return float_of(bits & ~0x1fffU); });
    case TensorType::e4m3:
      return decode_floats<8>(operand, packed, count, negated, -6, [](uint32_t bits) { return from_e4m3(bits); });
    case TensorType::e5m2:
      return decode_floats<8>(operand, packed, count, negated, -14, [](uint32_t bits) { return from_e5m2(bits); });
    default:
      return decode_integers(operand, packed, count);
  }
}

// One tile of the product, with the bits that its sums keep.
struct TileProduct {
  const TensorOperand& a;
  const TensorOperand& b;
  int first_row;
  int first_column;
  int aligned_bits;
  int result_bits;
  bool to_half;
};

// The rule as it is stated, for any values.
[[gnu::noinline]] float exact_element(const TileProduct& tile, int row, int column, float c) {
  const int at = tile.first_row + row;
  column += tile.first_column;
  int largest = c == 0 ? kExponentOfZero : std::max(unbiased_exponent(c), tile.to_half ? -14 : -126);
  double plain = c;
  for (int k = 0; k < tile.a.depth; ++k) {
    largest = std::max(largest, tile.a.exponents[k][at] + tile.b.exponents[k][column]);
    plain += double{tile.a.values[k][at]} * tile.b.values[k][column];
  }
  if (!std::isfinite(plain)) return std::isnan(plain) ? float_of(kFloatNan) : static_cast<float>(plain);
  if (largest < kExponentOfZero / 2) return 0;
  const double scale = std::ldexp(1.0, tile.aligned_bits - largest);
  auto sum = static_cast<int64_t>(c * scale);
  for (int k = 0; k < tile.a.depth; ++k)
    sum += static_cast<int64_t>(double{tile.a.values[k][at]} * tile.b.values[k][column] * scale);
  const double total = static_cast<double>(sum) / scale;
  if (sum == 0 || std::fabs(total) >= 0x1p128) return static_cast<float>(total);
  const double last_place = std::ldexp(1.0, std::max(std::ilogb(total) - tile.result_bits, -149));
  const double truncated = std::trunc(total / last_place) * last_place;
  if (truncated == 0 || (tile.to_half && std::fabs(total) <= 0x1p-25)) return 0;  // never -0
  // A sticky bit lets the conversion to half round once.
  return float_of(bits_of(static_cast<float>(truncated)) | (tile.to_half && truncated != total ? 1 : 0));
}

// The same for ordinary values, whose products and scales are floats. False if C is not ordinary.
template <int kDepth>
bool ordinary_row(const TileProduct& tile, int row, uint32_t* accumulators) {
  const int at = tile.first_row + row;
  TileIntegers c;
  std::memcpy(&c, accumulators, sizeof c);
  const TileIntegers c_exponent = (c >> 23 & 0xff) - 127;
  const TileIntegers extreme = (c << 1 != 0) & ((c_exponent < -2 * kOrdinaryExponent) | (c_exponent > 120));
  uint64_t any[kTile / 2];
  std::memcpy(any, &extreme, sizeof any);
  if ((any[0] | any[1] | any[2] | any[3]) != 0) return false;

  TileIntegers largest = c_exponent < -2 * kOrdinaryExponent ? -2 * kOrdinaryExponent : c_exponent;
#pragma GCC unroll 32
  for (int k = 0; k < kDepth; ++k) {
    const TileIntegers exponent =
        *reinterpret_cast<const TileIntegers*>(&tile.b.exponents[k][tile.first_column]) + tile.a.exponents[k][at];
    largest = exponent > largest ? exponent : largest;
  }
  const auto scale = reinterpret_cast<TileFloats>((127 + tile.aligned_bits - largest) << 23);
  // One sum could overflow.
  TileIntegers sums[2] = {__builtin_convertvector(reinterpret_cast<TileFloats>(c) * scale, TileIntegers), {}};
#pragma GCC unroll 32
  for (int k = 0; k < kDepth; ++k) {
    const TileFloats product =
        *reinterpret_cast<const TileFloats*>(&tile.b.values[k][tile.first_column]) * tile.a.values[k][at];
    sums[k % 2] += __builtin_convertvector(product * scale, TileIntegers);
  }
  // Two floats hold the total exactly. Where their sum rounded away from zero, step back.
  const TileFloats high = __builtin_convertvector((sums[0] >> 12) + (sums[1] >> 12), TileFloats) * 4096;
  const TileFloats low = __builtin_convertvector((sums[0] & 4095) + (sums[1] & 4095), TileFloats);
  const TileFloats rounded = high + low;
  const TileIntegers too_far = (low - (rounded - high)) * rounded < 0;
  const TileIntegers truncated = (reinterpret_cast<TileIntegers>(rounded) + too_far) & -(1 << (23 - tile.result_bits));
  const auto unit = reinterpret_cast<TileFloats>((127 - tile.aligned_bits + largest) << 23);
  const TileFloats result = reinterpret_cast<TileFloats>(truncated) * unit;
  std::memcpy(accumulators, &result, sizeof result);
  return true;
}

void accumulate_floats(const TileProduct& tile, Tile& c) {
  const bool ordinary = tile.a.ordinary && tile.b.ordinary && !tile.to_half;
  for (int row = 0; row < kTensorRows; ++row) {
    if (ordinary && (tile.a.depth == 16  ? ordinary_row<16>(tile, row, c[row])
                     : tile.a.depth == 8 ? ordinary_row<8>(tile, row, c[row])
                                         : ordinary_row<32>(tile, row, c[row]))) {
      continue;
    }
    for (int column = 0; column < kTile; ++column)
      c[row][column] = bits_of(exact_element(tile, row, column, float_of(c[row][column])));
  }
}

void accumulate_integers(const TileProduct& tile, bool saturates, Tile& c) {
  for (int row = 0; row < kTensorRows; ++row) {
    TileIntegers sums = {};
    for (int k = 0; k < tile.a.depth; ++k) {
      const int32_t left = tile.a.exponents[k][tile.first_row + row];
      const TileIntegers right = *reinterpret_cast<const TileIntegers*>(&tile.b.exponents[k][tile.first_column]);
      if (tile.a.type != TensorType::b1) {
        sums += left * right;
        continue;
      }
      for (int column = 0; column < kTile; ++column) sums[column] += std::popcount<uint32_t>(left & right[column]);
    }
    for (int column = 0; column < kTile; ++column) {
      const int64_t total = int64_t{static_cast<int32_t>(c[row][column])} + sums[column];
      c[row][column] = saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
    }
  }
}

// Lane l of a fragment holds columns 2 (l % 4) and the next, of rows l / 4 and eight below: in a tile, that is
// elements 2 l and 2 l + 1 of each half.
void multiply_tiles(const TensorOperand& a, int first_row, const TensorOperand& b, int columns, Accumulator accumulator,
                    Registers& registers, const SourceRegisters* c, ResultRegisters d) {
  const bool narrow = a.type == TensorType::e4m3 || a.type == TensorType::e5m2;
  const bool to_half = accumulator == Accumulator::f16;
  for (int index = 0; index < columns / kTile; ++index) {
    Tile tile = {};
    uint32_t* const elements = &tile[0][0];
    for (int half = 0; half < 2 && c != nullptr; ++half) {
      const Lanes& even = c->at(registers, to_half ? 2 * index + half : 4 * index + 2 * half);
      const Lanes& odd = to_half ? even : c->at(registers, 4 * index + 2 * half + 1);
      uint32_t* const pairs = elements + half * 2 * kWarpLanes;
      for (int lane = 0; lane < kWarpLanes; ++lane) {
        pairs[2 * lane] = even[lane];
        pairs[2 * lane + 1] = odd[lane];
      }
      for (int at = 0; at < 2 * kWarpLanes && to_half; ++at) pairs[at] = bits_of(from_f16(pairs[at] >> at % 2 * 16));
    }
    const TileProduct product = {a, b, first_row, index * kTile, narrow ? 13 : 25, narrow ? 13 : 23, to_half};
    if (accumulator <= Accumulator::f16) {
      accumulate_floats(product, tile);
    } else {
      accumulate_integers(product, accumulator == Accumulator::s32_saturating, tile);
    }
    for (int half = 0; half < 2; ++half) {
      const uint32_t* const pairs = elements + half * 2 * kWarpLanes;
      Lanes even;
      Lanes odd;
      for (int lane = 0; lane < kWarpLanes; ++lane) {
        even[lane] = pairs[2 * lane];
        odd[lane] = pairs[2 * lane + 1];
      }
      for (int lane = 0; lane < kWarpLanes && to_half; ++lane)
        even[lane] = to_f16(float_of(even[lane])) | to_f16(float_of(odd[lane])) << 16;
      d.write(registers, to_half ? 2 * index + half : 4 * index + 2 * half, even, kAllLanes);
      if (!to_half) d.write(registers, 4 * index + 2 * half + 1, odd, kAllLanes);
    }
  }
}

}  // namespace

void TensorOperand::decode(const PackedMatrix& packed, int count, TensorType element_type, bool negated) {
  type = element_type;
  fastest<decode_operand>()(*this, packed, count, negated);
}

void pack_a_fragment(const Registers& registers, SourceRegisters fragment, int count, int first_row,
                     PackedMatrix& into) {
  static constexpr Lanes kZeros = {};
  for (int index = 0; index < 4; ++index) {
    const Lanes& words = index < count ? fragment.at(registers, index) : kZeros;
    for (int lane = 0; lane < kWarpLanes; ++lane)
      into.words[index / 2 * 4 + lane % 4][first_row + index % 2 * 8 + lane / 4] = words[lane];
  }
}

void multiply_accumulate(const TensorOperand& a, int first_row, const TensorOperand& b, int columns,
                         Accumulator accumulator, Registers& registers, const SourceRegisters* c, ResultRegisters d) {
  fastest<multiply_tiles>()(a, first_row, b, columns, accumulator, registers, c, d);
}

}  // namespace warpglass::emu
