// Conversions between float and the narrow formats, without branches so that they vectorise.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace warpglass::emu {

inline constexpr uint32_t kFloatSign = 0x80000000;
inline constexpr uint32_t kFloatInfinity = 0x7f800000;
inline constexpr uint32_t kFloatNan = 0x7fffffff;
inline constexpr uint32_t kLeastNormalFloat = 0x00800000;

inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }
inline bool is_nan(float value) { return (bits_of(value) & ~kFloatSign) > kFloatInfinity; }

inline float canonical(float value) { return is_nan(value) ? float_of(kFloatNan) : value; }

// Arithmetic on doubles hands on a NaN source: the second, or else the third, or else the first.
inline double with_nan_of(double result, double a, double b, double c) {
  constexpr uint64_t kInvalid = uint64_t{0xfff8} << 48;
  const double source = std::isnan(b) ? b : std::isnan(c) ? c : std::isnan(a) ? a : std::bit_cast<double>(kInvalid);
  return std::isnan(result) ? std::bit_cast<double>(std::bit_cast<uint64_t>(source) | uint64_t{1} << 51) : result;
}

inline float flush_denormal(float value) {
  return float_of((bits_of(value) & kFloatInfinity) == 0 ? bits_of(value) & kFloatSign : bits_of(value));
}

inline float from_bf16(uint32_t bits) { return float_of(bits << 16); }

inline float from_f16(uint32_t bits) {
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t denormal = bits_of(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  return float_of((magnitude < 0x400 ? denormal : normal) | (bits & 0x8000) << 16);
}

inline float from_e5m2(uint32_t bits) { return from_f16(bits << 8); }

inline float from_e4m3(uint32_t bits) {
  return (bits & 0x7f) == 0x7f ? float_of(kFloatNan) : from_f16((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

// These round to nearest, ties to even.
inline uint32_t to_bf16(float value) {
  const uint32_t bits = bits_of(value);
  return is_nan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline uint32_t to_f16(float value) {
  const uint32_t magnitude = bits_of(value) & ~kFloatSign;
  const uint32_t denormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
  const uint32_t normal = std::min((magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00U);
  return is_nan(value) ? 0x7fff : (magnitude < 113U << 23 ? denormal : normal) | (bits_of(value) >> 16 & 0x8000);
}

}  // namespace warpglass::emu
