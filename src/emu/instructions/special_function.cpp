// MUFU, bit for bit: the top bits of the fraction pick a quadratic, which the other bits evaluate in fixed point.
#include <cmath>

#include "emu/bind/binder.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/special_function_tables.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kFractionBits = 0x7fffff;

// The hardware's squarer drops the low bits of each partial product.
int64_t truncated_square(uint32_t value) {
  uint32_t sum = 0;
#pragma GCC unroll 15
  for (int bit = 2; bit < 17; ++bit) sum += value >> (18 - bit) & (0 - (value >> bit & 1));
  return sum / 2;
}

int exponent_of(float value) { return static_cast<int>(bits_of(value) >> 23 & 0xff) - 127; }

// significand * 2^(exponent - 23), for a significand from 2^23 to 2^24.
float compose(int64_t significand, int exponent) {
  const int64_t bits = (int64_t{exponent + 126} << 23) + significand;
  return float_of(bits < kLeastNormalFloat ? 0 : std::min<int64_t>(bits, kFloatInfinity));
}

float reciprocal(float a) {
  if (is_nan(a)) return float_of(kFloatNan);
  if (exponent_of(a) == -127 || exponent_of(a) == 128) return 1 / flush_denormal(a);
  const QuadraticPiece& piece = kReciprocalPieces[bits_of(a) >> 16 & 0x7f];
  const int64_t x = bits_of(a) & 0xffff;
  const int64_t sum = (int64_t{piece.c0} << 13) + piece.c1 * x + piece.c2 * truncated_square(2 * x) + 0x47e7;
  return std::copysign(compose(sum >> 15, -exponent_of(a) - 1), a);
}

float inverse_root(float a) {
  a = flush_denormal(a);
  if (is_nan(a) || a < 0) return float_of(kFloatNan);
  if (a == 0 || exponent_of(a) == 128) return 1 / a;
  const uint32_t position = (exponent_of(a) & 1) << 23 | (bits_of(a) & kFractionBits);
  const QuadraticPiece& piece = kInverseRootPieces[position >> 17];
  const int64_t x = position & 0x1ffff;
  const int64_t sum = (int64_t{piece.c0} << 14) + piece.c1 * x + 4 * piece.c2 * truncated_square(x) + 0x7fff;
  return compose(position == 0 ? 1 << 24 : sum >> 16, -(exponent_of(a) >> 1) - 1);
}

float power_of_two(float a) {
  if (is_nan(a)) return float_of(kFloatNan);
  if (exponent_of(a) >= 7) return a < 0 ? 0 : float_of(kFloatInfinity);
  auto fixed = static_cast<int32_t>(std::fabs(a) * 0x1p23F);
  if (a < 0) fixed = (fixed & kFractionBits) != 0 ? ~fixed : -fixed;
  const QuadraticPiece& piece = kExp2Pieces[fixed >> 17 & 0x3f];
  const int64_t x = fixed & 0x1ffff;
  const int64_t sum = (int64_t{piece.c0} << 13) + piece.c1 * x + piece.c2 * truncated_square(x) + 0x77e2;
  return compose(sum >> 15, fixed >> 23);
}

float logarithm(float a) {
  a = flush_denormal(a);
  if (is_nan(a) || a < 0) return float_of(kFloatNan);
  if (a == 0) return -float_of(kFloatInfinity);
  if (exponent_of(a) == 128) return a;
  if (a == 1) return 0;
  const QuadraticPiece& piece = kLog2Pieces[bits_of(a) >> 17 & 0x3f];
  const int64_t x = bits_of(a) & 0x1ffff;
  const int64_t sum = (int64_t{piece.c0} << 12) + piece.c1 * x + 2 * piece.c2 * truncated_square(x) + 0x3345;
  const int64_t total = exponent_of(a) * (int64_t{1} << 36) + (sum >> 2);
  const uint64_t magnitude = total < 0 ? ~total : total;
  const int dropped = std::max(40 - std::countl_zero(magnitude), 0);
  return static_cast<float>(static_cast<int64_t>(magnitude >> dropped << dropped)) * (total < 0 ? -0x1p-36F : 0x1p-36F);
}

// The seed of a double's Newton steps: high word in, high word out.
template <class Function>
void map_high_word(Binder& binder, Function function) {
  binder.map([function](float high) {
    const auto value = std::bit_cast<double>(uint64_t{bits_of(high)} << 32);
    return static_cast<uint32_t>(std::bit_cast<uint64_t>(function(value)) >> 32);
  });
}

void bind_special_function(Binder& binder) {
  const int function = binder.choose("RCP RSQ EX2 LG2 RCP64H RSQ64H");
  if (function == 0) binder.map([](float a) { return reciprocal(a); });
  if (function == 1) binder.map([](float a) { return inverse_root(a); });
  if (function == 2) binder.map([](float a) { return power_of_two(a); });
  if (function == 3) binder.map([](float a) { return logarithm(a); });
  if (function == 4) map_high_word(binder, [](double a) { return 1 / a; });
  if (function == 5) map_high_word(binder, [](double a) { return 1 / std::sqrt(a); });
}

}  // namespace

InstructionRows special_function_instructions() { return {{"MUFU", bind_special_function}}; }

}  // namespace warpglass::emu
