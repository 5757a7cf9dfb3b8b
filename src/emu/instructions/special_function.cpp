// MUFU, bit for bit: the top bits of the fraction pick a quadratic, which the other bits evaluate in fixed point.
#include <cmath>

#include "emu/bind/binder.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/soft_float.h"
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

float square_root(float a) {
  const auto position = static_cast<int32_t>((exponent_of(a) & 1) << 23 | (bits_of(a) & kFractionBits));
  const int32_t x = position & 0x1ffff;
  const int32_t significand = interpolate(kRootPieces, position >> 17, 15, x, 2 * truncated_square(x), 0x7fff);
  uint32_t bits = compose(significand, exponent_of(a) >> 1);
  bits = choose_bits(bits_of(a) > kFloatInfinity, kFloatNan,
                     choose_bits(bits_of(a) == kFloatInfinity, kFloatInfinity, bits));
  return float_of(choose_bits(exponent_of(a) == -127, bits_of(a) & kFloatSign, bits));
}

// (c0 2^shift + c1 x + c2 square) / 2^(26 + shift), cut to 24 bits. A position is the piece, and 17 bits of x.
uint32_t interpolate_fraction(const QuadraticPiece* pieces, int32_t position, int shift) {
  const int32_t index = position >> 17;
  const int32_t x = position & 0x1ffff;
  const double slope =
      static_cast<double>(pieces[index].c1) * x + static_cast<double>(pieces[index].c2) * truncated_square(x);
  const double sum = (pieces[index].c0 + slope / (1 << shift)) * 0x1p-26;
  return bits_of(static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(sum) >> 29 << 29)));
}

// Each binade from 2^-8 to 2^3 has its own number of pieces.
float hyperbolic_tangent(float a) {
  static constexpr int32_t kPieceBits[] = {0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3};
  static constexpr int32_t kFirstPiece[] = {0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43};
  const int binade = std::min(std::max(exponent_of(a) + 8, 0), 10);
  const int32_t position = (kFirstPiece[binade] << 17) + ((bits_of(a) & kFractionBits) >> (6 - kPieceBits[binade]));
  const uint32_t magnitude =
      choose_bits(exponent_of(a) >= 3, bits_of(1), interpolate_fraction(kTanhPieces, position, 13));
  const uint32_t bits = choose_bits(exponent_of(a) < -8, bits_of(a), magnitude | (bits_of(a) & kFloatSign));
  return float_of(choose_bits(is_nan(a), kFloatNan, bits));
}

// The angle is in turns, and is first cut to 25 bits of fraction. A cosine is a quarter of a turn ahead.
float sine(float turns, uint32_t quarters_ahead) {
  const float magnitude = float_of(choose_bits(exponent_of(turns) >= 23, 0, bits_of(turns) & ~kFloatSign));
  const uint32_t angle = static_cast<int32_t>((magnitude - std::floor(magnitude)) * 0x1p25F) + (quarters_ahead << 23);
  const uint32_t position = (angle ^ ones_if((angle >> 23 & 1) != 0)) & kFractionBits;
  const uint32_t sign = (angle << 7 ^ choose_bits(quarters_ahead == 0, bits_of(turns), 0)) & kFloatSign;
  return float_of(
      choose_bits(exponent_of(turns) == 128, kFloatNan, interpolate_fraction(kSinePieces, position, 12) | sign));
}

// The seed of a double's Newton steps, high word in and out: the float function, cut to 20 bits of fraction.
uint32_t high_word_seed(uint32_t high, bool root) {
  constexpr uint32_t kInfinity = 0x7ff00000;
  const uint32_t sign = high & kFloatSign;
  const int exponent = static_cast<int>(high >> 20 & 0x7ff) - 1023;
  if (exponent == -1023) return sign | kInfinity;
  if ((high ^ sign) > kInfinity || (root && sign != 0)) return kFloatNan;
  const int kept = root ? exponent & 1 : 0;
  const float reduced = float_of((127 + kept) << 23 | (high & 0xfffff) << 3);
  const int scale = root ? -(exponent >> 1) : -exponent;
  const int64_t bits =
      (bits_of(root ? inverse_root(reduced) : reciprocal(reduced)) >> 3) + (1023 - 127 + scale) * (int64_t{1} << 20);
  return sign | (exponent == 1024 || bits < 1 << 20 ? 0 : static_cast<uint32_t>(bits));
}

// The float function, cut to a half.
void map_half(Binder& binder, FloatFormat format, float (*function)(float)) {
  const int shift = binder.take_suffix(1, "H1") ? 16 : 0;
  binder.map([=](Half2 pair) -> uint32_t {
    const float result = function(format.decode(static_cast<uint32_t>(pair) >> shift));
    return format.encode(result, format == kF16 && result >= 0x1p16F ? Rounding::nearest : Rounding::toward_zero);
  });
}

void bind_special_function(Binder& binder) {
  enum Function { rcp, rsq, ex2, lg2, sqrt, tanh, sin, cos, rcp_high, rsq_high };
  const int function = binder.choose("RCP RSQ EX2 LG2 SQRT TANH SIN COS RCP64H RSQ64H");
  if (const int half = function == ex2 || function == tanh ? binder.choose("F16 BF16", -1) : -1; half >= 0)
    return map_half(binder, half == 0 ? kF16 : kBf16, function == ex2 ? power_of_two : hyperbolic_tangent);
  if (function == rcp) binder.map([](float a) { return reciprocal(a); });
  if (function == rsq) binder.map([](float a) { return inverse_root(a); });
  if (function == ex2) binder.map([](float a) { return power_of_two(a); });
  if (function == lg2) binder.map([](float a) { return logarithm(a); });
  if (function == sqrt) binder.map([](float a) { return square_root(a); });
  if (function == tanh) binder.map([](float a) { return hyperbolic_tangent(a); });
  if (function == sin || function == cos) binder.map([ahead = function - sin](float a) { return sine(a, ahead); });
  if (function >= rcp_high)
    binder.map([root = function == rsq_high](float a) { return high_word_seed(bits_of(a), root); });
}

}  // namespace

InstructionRows special_function_instructions() { return {{"MUFU", bind_special_function}}; }

}  // namespace warpglass::emu
