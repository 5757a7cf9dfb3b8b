// Any format and rounding, one value at a time. float_formats.h has the fast way for the common cases.
#pragma once

#include <cstdint>

#include "emu/bind/binder.h"

namespace warpglass::emu {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bits() const { return 1 + exponent_bits + fraction_bits; }
  uint64_t sign() const { return uint64_t{1} << (bits() - 1); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << fraction_bits); }
  bool operator==(const FloatFormat&) const = default;

  double decode(uint64_t bits) const;
  // Not for doubles. A NaN becomes all ones below the sign.
  uint64_t encode(double value, Rounding rounding) const;
  // The same with no limit on the exponent, and without the sign.
  uint64_t unbounded_magnitude(double value, Rounding rounding) const;
};

inline constexpr FloatFormat kF16 = {5, 10};
inline constexpr FloatFormat kBf16 = {8, 7};
inline constexpr FloatFormat kTf32 = {8, 10};
inline constexpr FloatFormat kF32 = {8, 23};
inline constexpr FloatFormat kF64 = {11, 52};
inline constexpr FloatFormat kE4m3 = {4, 3};  // has no infinity, so encode does not apply
inline constexpr FloatFormat kE5m2 = {5, 2};

double round_to_integer(double value, Rounding rounding);

// Takes .FLOOR, .CEIL or .TRUNC.
inline Rounding take_integer_rounding(Binder& binder) {
  return static_cast<Rounding>(binder.choose("ROUND FLOOR CEIL TRUNC", 0));
}

}  // namespace warpglass::emu
