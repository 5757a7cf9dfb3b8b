// Conversions of one value between the integer and floating-point types.
#include <cmath>

#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/soft_float.h"

namespace warpglass::emu {
namespace {

struct IntegerType {
  int bits;
  bool is_signed;

  static IntegerType take(Binder& binder) {
    const int index = binder.choose("U8 S8 U16 S16 U32 S32 U64 S64", 5);
    return {8 << index / 2, index % 2 == 1};
  }

  uint64_t most() const { return ~uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0)); }
  int64_t least() const { return is_signed ? ~most() : 0; }
  uint64_t extend(uint64_t value) const { return (value & most()) | ((value & (most() + 1)) != 0 ? least() : 0); }
};

FloatFormat take_float_format(Binder& binder) {
  constexpr FloatFormat kFormats[] = {kF32, kF16, kBf16, kF64};
  return kFormats[binder.choose("F32 F16 BF16 F64", 0)];
}

// The slow way, for the rarer forms: convert(bits) gives bits. A narrow source may be any part of its register.
template <class Convert>
void map_bits(Binder& binder, int result_bits, int source_bits, Convert convert) {
  const int result_planes = result_bits == 64 ? 2 : 1;
  const ResultRegisters result = binder.result_registers(result_planes);
  int shift = binder.take_suffix(0, "H1") ? 16 : 0;
  for (const char* const byte : {"B1", "B2", "B3"}) shift += binder.take_suffix(0, byte) ? 8 * (byte[1] - '0') : 0;
  const auto wide = source_bits == 64 ? binder.source<double>() : Source<double>();
  const auto word = source_bits == 32 ? binder.source<float>() : Source<float>();
  const auto half = source_bits < 32 ? binder.source<Half2>() : Source<Half2>();
  binder.facts().lane_local = true;
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const auto doubles = source_bits == 64 ? wide.read(registers) : Source<double>::Values{};
    const uint32_t* const low = source_bits == 64   ? doubles.low
                                : source_bits == 32 ? word.read(registers).low
                                                    : half.read(registers).low;
    Output<uint64_t> output = {};
    for_each_bit(lanes, [&](int lane) {
      output.set(lane, convert(source_bits == 64 ? std::bit_cast<uint64_t>(doubles[lane]) : low[lane] >> shift));
    });
    for (int plane = 0; plane < result_planes; ++plane) result.write(registers, plane, output.planes[plane], lanes);
  });
}

double decode_flushing(FloatFormat format, uint64_t bits, bool flushes) {
  const double value = format.decode(bits);
  return flushes && format != kF64 ? flush_denormal(value) : value;
}

void bind_float_to_float(Binder& binder) {
  const bool flushes = binder.take("FTZ");
  const FloatFormat to = take_float_format(binder);
  const FloatFormat from = take_float_format(binder);
  const Rounding rounding = binder.take_rounding();
  if (!flushes && from == kF32 && to == kF64) return binder.map([](float a) { return double{a}; });
  if (!flushes && from == kF32 && rounding == Rounding::nearest && to.bits() == 16)
    return binder.map([brain = to == kBf16](float a) { return brain ? to_bf16(a) : to_f16(a); });
  if (from == kF64 && to == kF32) {
    binder.map([flushes](double a) { return flushes ? flush_denormal(a) : static_cast<float>(a); });
    return binder.round(rounding);
  }
  map_bits(binder, to.bits(), from.bits(), [=](uint64_t bits) {
    const double value = decode_flushing(from, bits, flushes);
    if (from == kF64 && std::isnan(value)) {
      const uint64_t payload = (bits << 12 | uint64_t{1} << 63) >> (64 - to.fraction_bits);
      return (std::signbit(value) ? to.sign() : 0) | to.infinity() | payload;
    }
    return to == kF64 ? std::bit_cast<uint64_t>(value) : to.encode(value, rounding);
  });
}

// Rounds to nearest and then steps, so that one vector loop serves every direction.
class WholeFloat {
 public:
  WholeFloat(Rounding rounding, bool flushes)
      : positive_down_(ones_if(rounding == Rounding::down || rounding == Rounding::toward_zero)),
        positive_up_(ones_if(rounding == Rounding::up)),
        negative_down_(ones_if(rounding == Rounding::down)),
        negative_up_(ones_if(rounding == Rounding::up || rounding == Rounding::toward_zero)),
        denormal_keeps_(flushes ? kFloatSign : ~0U) {}

  float operator()(float a) const {
    a = float_of(bits_of(a) & (denormal_keeps_ | ones_if((bits_of(a) & kFloatInfinity) != 0)));
    const float nearest = std::nearbyint(a);
    const uint32_t down = ones_if(nearest > a) & (a < 0 ? negative_down_ : positive_down_);
    const uint32_t up = ones_if(nearest < a) & (a < 0 ? negative_up_ : positive_up_);
    return std::copysign(nearest + float_of((down & bits_of(-1)) | (up & bits_of(1))), a);
  }

 private:
  uint32_t positive_down_, positive_up_, negative_down_, negative_up_, denormal_keeps_;
};

void bind_round_float(Binder& binder) {
  const bool flushes = binder.take("FTZ");
  const FloatFormat format = take_float_format(binder);
  const Rounding rounding = take_integer_rounding(binder);
  if (format == kF32)
    return binder.map([whole = WholeFloat(rounding, flushes)](float a) { return canonical(whole(a)); });
  map_bits(binder, format.bits(), format.bits(), [=](uint64_t bits) {
    const double whole = round_to_integer(format.decode(bits), rounding);
    return format == kF64 ? std::bit_cast<uint64_t>(with_nan_of(whole, whole, 0, 0)) : format.encode(whole, rounding);
  });
}

// Saturates. A NaN gives zero with .NTZ, and otherwise the type's top bit.
void bind_float_to_integer(Binder& binder) {
  const bool flushes = binder.take("FTZ");
  const bool nan_to_zero = binder.take("NTZ");
  const IntegerType to = IntegerType::take(binder);
  const FloatFormat from = take_float_format(binder);
  const Rounding rounding = take_integer_rounding(binder);
  if (from == kF32 && to.bits == 32 && nan_to_zero) {
    const auto least = static_cast<float>(to.least());
    const auto most = static_cast<uint32_t>(to.most());
    const float limit = to.is_signed ? 0x1p31F : 0x1p32F;
    return binder.map([=, whole = WholeFloat(rounding, flushes)](float a) {
      const float value = a < limit ? std::max(whole(a), least) : 0;
      const uint32_t top = ones_if(value >= 0x1p31F);
      const auto rest = static_cast<int32_t>(value - float_of(top & bits_of(0x1p31F)));
      return (ones_if(a >= limit) & most) | (top & kFloatSign) | rest;
    });
  }
  map_bits(binder, to.bits, from.bits(), [=](uint64_t bits) -> uint64_t {
    const double whole = round_to_integer(decode_flushing(from, bits, flushes), rounding);
    if (std::isnan(whole)) return nan_to_zero ? 0 : to.extend(uint64_t{1} << (to.bits - 1));
    if (whole >= static_cast<double>(to.most())) return to.most();
    if (whole <= static_cast<double>(to.least())) return to.least();
    return whole < 0 ? static_cast<int64_t>(whole) : static_cast<uint64_t>(whole);
  });
}

void bind_integer_to_float(Binder& binder) {
  const FloatFormat to = take_float_format(binder);
  const IntegerType from = IntegerType::take(binder);
  const Rounding rounding = binder.take_rounding();
  if (to.bits() == 16) {
    return map_bits(binder, 16, from.bits, [=](uint64_t bits) {
      const bool negative = from.is_signed && static_cast<int64_t>(from.extend(bits)) < 0;
      uint64_t magnitude = negative ? 0 - from.extend(bits) : from.extend(bits);
      if (magnitude >> 53 != 0) magnitude = (magnitude | ((magnitude & 0x7ff) + 0x7ff)) & ~uint64_t{0x7ff};  // sticky
      return to.encode(negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude), rounding);
    });
  }
  if (to == kF32 && from.bits == 32) {
    // Both parts are exact, so their sum rounds once.
    binder.map([sign = from.is_signed ? 0x8000 : 0](uint32_t a) {
      const auto high = static_cast<float>((static_cast<int32_t>(a >> 16) ^ sign) - sign);
      return high * 0x1p16F + static_cast<float>(static_cast<int32_t>(a & 0xffff));
    });
  } else {
    map_bits(binder, to.bits(), from.bits, [=](uint64_t bits) {
      const auto convert = [=](auto value) -> uint64_t {
        return to == kF64 ? std::bit_cast<uint64_t>(static_cast<double>(value)) : bits_of(static_cast<float>(value));
      };
      return from.is_signed || from.bits < 64 || bits >> 63 == 0 ? convert(static_cast<int64_t>(from.extend(bits)))
                                                                 : convert(bits);
    });
  }
  binder.round(rounding);
}

void bind_narrow_integer(Binder& binder) {
  const IntegerType to = IntegerType::take(binder);
  binder.choose("S32");
  binder.choose("SAT");
  binder.map([least = static_cast<int32_t>(to.least()), most = static_cast<int32_t>(to.most())](int32_t a) {
    return std::min(std::max(a, least), most);
  });
}

}  // namespace

InstructionRows conversion_instructions() {
  return {{"F2F", bind_float_to_float},
          {"FRND", bind_round_float},
          {"F2I", bind_float_to_integer},
          {"I2F I2FP", bind_integer_to_float},
          {"I2I", bind_narrow_integer}};
}

}  // namespace warpglass::emu
