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
int32_t truncated_square(uint32_t value) {
  uint32_t sum = 0;
#pragma GCC unroll 15
  for (int bit = 2; bit < 17; ++bit) sum += value >> (18 - bit) & (0 - (value >> bit & 1));
  return static_cast<int32_t>(sum / 2);
}

int exponent_of(float value) { return static_cast<int>(bits_of(value) >> 23 & 0xff) - 127; }

// The functions that kernels use most have no branches and only 32-bit arithmetic, so that they vectorise.
uint32_t choose_bits(bool condition, uint32_t if_true, uint32_t if_false) {
  return (if_true & ones_if(condition)) | (if_false & ~ones_if(condition));
}

// (c0 2^shift + c1 x + c2 square + rounding) >> (shift + 2), in steps that cannot overflow.
int32_t interpolate(const QuadraticPiece* pieces, int32_t index, int shift, int32_t x, int32_t square,
                    int32_t rounding) {
  const int32_t c1 = pieces[index].c1;
  const int32_t low = (c1 * (x & 0xff) + pieces[index].c2 * square + rounding) >> 8;
  return (pieces[index].c0 + ((c1 * (x >> 8) + low) >> (shift - 8))) >> 2;
}

// significand * 2^(exponent - 23), for a significand from 2^23 to 2^24; what would be denormal is zero.
uint32_t compose(int32_t significand, int exponent) {
  const uint32_t bits = (static_cast<uint32_t>(exponent + 126) << 23) + significand;
  return choose_bits(static_cast<int32_t>(bits) < static_cast<int32_t>(kLeastNormalFloat), 0, bits);
}

float reciprocal(float a) {
  const auto x = static_cast<int32_t>(bits_of(a) & 0xffff);
  const int32_t significand =
      interpolate(kReciprocalPieces, bits_of(a) >> 16 & 0x7f, 13, x, truncated_square(2 * x), 0x47e7);
  const uint32_t magnitude =
      choose_bits(exponent_of(a) == -127, kFloatInfinity, compose(significand, -exponent_of(a) - 1));
  return float_of(choose_bits(is_nan(a), kFloatNan, magnitude | (bits_of(a) & kFloatSign)));
}

float inverse_root(float a) {
  const auto position = static_cast<int32_t>((exponent_of(a) & 1) << 23 | (bits_of(a) & kFractionBits));
  const int32_t x = position & 0x1ffff;
  const int32_t significand = interpolate(kInverseRootPieces, position >> 17, 14, x, 4 * truncated_square(x), 0x7fff);
  uint32_t bits = compose(choose_bits(position == 0, 1 << 24, significand), -(exponent_of(a) >> 1) - 1);
  bits = choose_bits(bits_of(a) > kFloatInfinity, kFloatNan, choose_bits(bits_of(a) == kFloatInfinity, 0, bits));
  return float_of(choose_bits(exponent_of(a) == -127, kFloatInfinity | (bits_of(a) & kFloatSign), bits));
}

float power_of_two(float a) {
  const bool negative = bits_of(a) >= kFloatSign;
  const bool huge = exponent_of(a) >= 7;
  const auto magnitude = static_cast<int32_t>(float_of(choose_bits(huge, 0, bits_of(a) & ~kFloatSign)) * 0x1p23F);
  const auto fixed =
      static_cast<int32_t>(choose_bits(negative, ones_if((magnitude & kFractionBits) != 0) - magnitude, magnitude));
  const int32_t x = fixed & 0x1ffff;
  const uint32_t bits =
      compose(interpolate(kExp2Pieces, fixed >> 17 & 0x3f, 13, x, truncated_square(x), 0x77e2), fixed >> 23);
  return float_of(choose_bits(is_nan(a), kFloatNan, choose_bits(huge, choose_bits(negative, 0, kFloatInfinity), bits)));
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

void map_half(Binder& binder, bool brain, float (*function)(float)) {
  const int shift = binder.take_suffix(1, "H1") ? 16 : 0;
  binder.map([=](Half2 pair) {
    const uint32_t half = static_cast<uint32_t>(pair) >> shift;
    return brain ? to_bf16(function(from_bf16(half))) : to_f16(function(from_f16(half)));
  });
}

// These four are within the GPU's documented error of its results, but not equal to them.
float square_root(float a) { return canonical(std::sqrt(flush_denormal(a))); }
float hyperbolic_tangent(float a) { return canonical(std::tanh(double{a})); }
float sine(float turns) { return canonical(std::sin(2 * M_PI * std::remainder(flush_denormal(turns), 1.0))); }
float cosine(float turns) { return canonical(std::cos(2 * M_PI * std::remainder(turns, 1.0))); }

void bind_special_function(Binder& binder) {
  const int function = binder.choose("RCP RSQ EX2 LG2 RCP64H RSQ64H SQRT TANH SIN COS");
  if (const int half = function == 2 || function == 7 ? binder.choose("F16 BF16", -1) : -1; half >= 0)
    return map_half(binder, half == 1, function == 2 ? power_of_two : hyperbolic_tangent);
  if (function == 0) binder.map([](float a) { return reciprocal(a); });
  if (function == 1) binder.map([](float a) { return inverse_root(a); });
  if (function == 2) binder.map([](float a) { return power_of_two(a); });
  if (function == 3) binder.map([](float a) { return logarithm(a); });
  if (function == 4) map_high_word(binder, [](double a) { return 1 / a; });
  if (function == 5) map_high_word(binder, [](double a) { return 1 / std::sqrt(a); });
  if (function == 6) binder.map([](float a) { return square_root(a); });
  if (function == 7) binder.map([](float a) { return hyperbolic_tangent(a); });
  if (function == 8) binder.map([](float a) { return sine(a); });
  if (function == 9) binder.map([](float a) { return cosine(a); });
}

}  // namespace

InstructionRows special_function_instructions() { return {{"MUFU", bind_special_function}}; }

}  // namespace warpglass::emu
