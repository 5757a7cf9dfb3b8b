// Conversions of two values into one register. The first source goes to the higher bits.
#include <cmath>

#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/soft_float.h"

namespace warpglass::emu {
namespace {

// What F2FP does to one value.
struct Narrowing {
  FloatFormat to;
  Rounding rounding;
  bool relu;
  bool stays_finite;

  [[gnu::noinline]] uint32_t operator()(float value) const {
    if (std::isnan(value)) return to.sign() - 1;
    if (relu && std::signbit(value)) return 0;
    if (!stays_finite) return to.encode(value, rounding);
    return (std::signbit(value) ? to.sign() : 0) | std::min(to.unbounded_magnitude(value, rounding), to.infinity() - 1);
  }
};

// The same for FP8, which always rounds to nearest and stays finite, without branches.
class ByteNarrowing {
 public:
  explicit ByteNarrowing(const Narrowing& how)
      : dropped_(23 - how.to.fraction_bits),
        least_normal_((129 - (1 << (how.to.exponent_bits - 1))) << 23),
        most_(how.to == kE4m3 ? 0x7e : how.to.infinity() - 1),
        relu_(ones_if(how.relu)) {}

  uint32_t operator()(float value) const {
    const uint32_t magnitude = bits_of(value) & ~kFloatSign;
    const uint32_t step = least_normal_ + (dropped_ << 23);  // a float whose last place is the least denormal
    const uint32_t denormal = bits_of(float_of(magnitude) + float_of(step)) - step;
    const uint32_t rebased = magnitude - least_normal_ + kLeastNormalFloat;
    const uint32_t normal = (rebased + (1U << (dropped_ - 1)) - 1 + (rebased >> dropped_ & 1)) >> dropped_;
    const uint32_t negative = ones_if(bits_of(value) >= kFloatSign);
    const uint32_t bits = (magnitude < least_normal_ ? denormal : std::min(normal, most_)) | (negative & 0x80);
    return is_nan(value) ? 0x7f : bits & ~(negative & relu_);
  }

 private:
  uint32_t dropped_;
  uint32_t least_normal_;
  uint32_t most_;
  uint32_t relu_;
};

void bind_pack_bytes(Binder& binder, const Narrowing& how, FloatFormat from) {
  if (!how.stays_finite || how.rounding != Rounding::nearest) binder.reject("unknown rounding");
  const ByteNarrowing narrow(how);
  if (from == kF16 && binder.take("UNPACK_B_MERGE_C")) {
    return binder.map([narrow](uint32_t pair, uint32_t upper) {
      return upper << 16 | narrow(from_f16(pair >> 16)) << 8 | narrow(from_f16(pair));
    });
  }
  if (from != kF32 || !binder.take("PACK_AB_MERGE_C")) binder.reject("unknown pair of formats");
  binder.map([narrow](float a, float b, uint32_t upper) { return upper << 16 | narrow(a) << 8 | narrow(b); });
}

void bind_unpack_bytes(Binder& binder, bool e4m3, bool relu) {
  binder.choose("UNPACK_B");
  const int shift = binder.take_suffix(1, "H1") ? 16 : 0;
  binder.map([shift, is_e4m3 = ones_if(e4m3), clears_negatives = ones_if(relu)](uint32_t pair) {
    const auto widen = [=](uint32_t byte) {
      const uint32_t half =
          to_f16(float_of((bits_of(from_e4m3(byte)) & is_e4m3) | (bits_of(from_e5m2(byte)) & ~is_e4m3)));
      return half & ~(ones_if(half >= 0x8000) & clears_negatives);
    };
    return widen(pair >> (shift + 8) & 0xff) << 16 | widen(pair >> shift & 0xff);
  });
}

void bind_pack_floats(Binder& binder) {
  constexpr FloatFormat kFormats[] = {kF16, kBf16, kTf32, kE4m3, kE5m2, kF32};
  constexpr const char* kNames = "F16 BF16 TF32 E4M3 E5M2 F32";
  const FloatFormat to = kFormats[binder.choose(kNames)];
  const FloatFormat from = kFormats[binder.choose(kNames, 5)];
  const Narrowing narrow = {to, binder.take_rounding(), binder.take("RELU"), binder.take("SATFINITE")};
  if (to == kF16 && from.bits() == 8) return bind_unpack_bytes(binder, from == kE4m3, narrow.relu);
  if (to.bits() == 8) return bind_pack_bytes(binder, narrow, from);
  if (from != kF32) binder.reject("unknown pair of formats");
  if (to == kTf32 && binder.take("PACK_B")) return binder.map([narrow](float a) { return narrow(a) << 13; });
  if (to.bits() != 16) binder.reject("unknown pair of formats");
  binder.choose("PACK_AB");
  if (narrow.rounding != Rounding::nearest || narrow.relu || narrow.stays_finite)
    return binder.map([narrow](float a, float b) { return narrow(a) << 16 | narrow(b); });
  if (to == kBf16) return binder.map([](float a, float b) { return to_bf16(a) << 16 | to_bf16(b); });
  binder.map([](float a, float b) { return to_f16(a) << 16 | to_f16(b); });
}

// Two saturated fields, below what is left of a third source.
class IntegerPair {
 public:
  explicit IntegerPair(Binder& binder) {
    const int type = binder.choose("U2 S2 U4 S4 U8 S8 U16 S16");
    bits_ = 2 << type / 2;
    most_ = (1 << (bits_ - type % 2)) - 1;
    least_ = type % 2 == 0 || binder.take("RELU") ? 0 : ~most_;
    // The suffix only restates how many bits are left.
    binder.take_suffix(3, std::to_string(32 - 2 * bits_));
  }

  uint32_t operator()(int32_t a, int32_t b, uint32_t rest) const {
    return (rest << bits_ | field(a)) << bits_ | field(b);
  }

 private:
  uint32_t field(int32_t value) const { return std::min(std::max(value, least_), most_) & ((1 << bits_) - 1); }

  int bits_;
  int32_t least_;
  int32_t most_;
};

void bind_pack_integers(Binder& binder) {
  const IntegerPair pack(binder);
  binder.choose("S32");
  binder.choose("SAT");
  binder.map(pack);
}

void bind_pack_floats_as_integers(Binder& binder) {
  const IntegerPair pack(binder);
  binder.choose("F32");
  binder.choose("NTZ");
  binder.map([pack, rounding = take_integer_rounding(binder)](float a, float b, uint32_t rest) {
    const auto whole = [=](float value) {
      return std::isnan(value) ? 0 : static_cast<int32_t>(round_to_integer(std::clamp(value, -1e6F, 1e6F), rounding));
    };
    return pack(whole(a), whole(b), rest);
  });
}

}  // namespace

InstructionRows packing_instructions() {
  return {{"F2FP UF2FP", bind_pack_floats}, {"I2IP", bind_pack_integers}, {"F2IP", bind_pack_floats_as_integers}};
}

}  // namespace warpglass::emu
