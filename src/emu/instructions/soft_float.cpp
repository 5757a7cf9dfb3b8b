#include "emu/instructions/soft_float.h"

#include <cmath>

#include "emu/instructions/float_formats.h"

namespace warpglass::emu {

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::down:
      return std::floor(value);
    case Rounding::up:
      return std::ceil(value);
    case Rounding::toward_zero:
      return std::trunc(value);
    default:
      return std::nearbyint(value);
  }
}

double FloatFormat::decode(uint64_t bits) const {
  if (*this == kF64) return std::bit_cast<double>(bits);
  return *this == kF16 ? from_f16(bits) : *this == kBf16 ? from_bf16(bits) : float_of(bits);
}

uint64_t FloatFormat::unbounded_magnitude(double value, Rounding rounding) const {
  if (!std::isfinite(value)) return sign();
  const int least = 2 - (1 << (exponent_bits - 1));
  const int exponent = value == 0 ? least : std::max(std::ilogb(value), least);
  const double significand = round_to_integer(std::ldexp(value, fraction_bits - exponent), rounding);
  return (static_cast<uint64_t>(exponent - least) << fraction_bits) + static_cast<uint64_t>(std::fabs(significand));
}

uint64_t FloatFormat::encode(double value, Rounding rounding) const {
  if (std::isnan(value)) return sign() - 1;
  const bool negative = std::signbit(value);
  const bool outward = rounding == Rounding::nearest || rounding == (negative ? Rounding::down : Rounding::up);
  const uint64_t most = outward || std::isinf(value) ? infinity() : infinity() - 1;
  return (negative ? sign() : 0) | std::min(unbounded_magnitude(value, rounding), most);
}

}  // namespace warpglass::emu
