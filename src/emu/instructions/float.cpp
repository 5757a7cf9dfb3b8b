// Arithmetic on floats, doubles and pairs of halves.
#include <cmath>

#include "emu/instructions/compare.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

// .FTZ and .SAT, as masks.
class FloatMode {
 public:
  explicit FloatMode(Binder& binder)
      : denormal_keeps_(binder.take("FTZ") ? kFloatSign : ~0U), saturates_(ones_if(binder.take("SAT"))) {}

  float in(float value) const {
    return float_of(bits_of(value) & (denormal_keeps_ | ones_if((bits_of(value) & kFloatInfinity) != 0)));
  }

  float out(float value) const {
    const uint32_t plain = bits_of(in(value));
    const uint32_t clamped = value > 0 ? std::min(plain, bits_of(1)) : 0;
    return float_of((clamped & saturates_) | ((std::isnan(value) ? kFloatNan : plain) & ~saturates_));
  }

 private:
  uint32_t denormal_keeps_;
  uint32_t saturates_;
};

template <class Function>
void map_rounded(Binder& binder, Function function) {
  binder.map(function);
  binder.round(binder.take_rounding());
}

void bind_float_add(Binder& binder) {
  map_rounded(binder, [mode = FloatMode(binder)](float a, float b) { return mode.out(mode.in(a) + mode.in(b)); });
}

void bind_float_multiply(Binder& binder) {
  map_rounded(binder, [mode = FloatMode(binder)](float a, float b) { return mode.out(mode.in(a) * mode.in(b)); });
}

void bind_float_multiply_add(Binder& binder) {
  map_rounded(binder, [mode = FloatMode(binder)](float a, float b, float c) {
    return mode.out(std::fma(mode.in(a), mode.in(b), mode.in(c)));
  });
}

void bind_float_select(Binder& binder) {
  binder.map([](float a, float b, bool p) { return p ? a : b; });
}

void bind_float_min_max(Binder& binder) {
  const uint32_t keeps_nan = ones_if(binder.take("NAN"));
  binder.map([keeps_nan, mode = FloatMode(binder)](float a, float b, bool least) {
    // As integers that sort like the floats, with -0 below +0.
    const auto key = [](uint32_t bits) { return static_cast<int32_t>(bits ^ ones_if(bits >= kFloatSign) >> 1); };
    const uint32_t x = bits_of(mode.in(a));
    const uint32_t y = bits_of(mode.in(b));
    const uint32_t a_is_nan = ones_if(std::isnan(a));
    const uint32_t b_is_nan = ones_if(std::isnan(b));
    const uint32_t takes_b = ((ones_if(key(x) < key(y)) ^ ones_if(least)) | a_is_nan) & ~b_is_nan;
    const uint32_t gives_nan = (a_is_nan & b_is_nan) | ((a_is_nan | b_is_nan) & keeps_nan);
    return gives_nan != 0 ? kFloatNan : (y & takes_b) | (x & ~takes_b);
  });
}

void bind_float_compare(Binder& binder) {
  const Relation relation = Relation::take(binder);
  bind_comparison<float>(
      binder, [relation, mode = FloatMode(binder)](float a, float b) { return relation.holds(mode.in(a), mode.in(b)); });
}

// Asks for the slow path of a division.
void bind_division_check(Binder& binder) {
  binder.map([](float a, float b) {
    const int top = static_cast<int>(bits_of(a) >> 23 & 0xff) - 127;
    const int bottom = static_cast<int>(bits_of(b) >> 23 & 0xff) - 127;
    return top <= -103 || top >= 128 || bottom <= -126 || bottom >= 125 || top - bottom <= -125 || top - bottom >= 127;
  });
}

void bind_double_add(Binder& binder) {
  map_rounded(binder, [](double a, double b) { return a + b; });
}

void bind_double_multiply(Binder& binder) {
  map_rounded(binder, [](double a, double b) { return a * b; });
}

void bind_double_multiply_add(Binder& binder) {
  map_rounded(binder, [](double a, double b, double c) { return std::fma(a, b, c); });
}

void bind_double_compare(Binder& binder) {
  bind_comparison<double>(binder,
                          [relation = Relation::take(binder)](double a, double b) { return relation.holds(a, b); });
}

float half_of(Half2 pair, int which) { return from_f16(static_cast<uint32_t>(pair) >> 16 * which); }

void bind_half_add(Binder& binder) {
  binder.choose("F32");
  binder.map([](Half2 a, Half2 b) { return half_of(a, 0) + half_of(b, 0); });
}

void bind_half_multiply_add(Binder& binder) {
  binder.ignore("MMA");
  binder.map([](Half2 a, Half2 b, Half2 c) {
    const auto half = [=](int which) { return to_f16(std::fma(half_of(a, which), half_of(b, which), half_of(c, which))); };
    return half(0) | half(1) << 16;
  });
}

}  // namespace

InstructionRows float_instructions() {
  return {{"FADD", bind_float_add},           {"FMUL", bind_float_multiply},     {"FFMA", bind_float_multiply_add},
          {"FSEL", bind_float_select},        {"FMNMX", bind_float_min_max},     {"FSETP", bind_float_compare},
          {"FCHK", bind_division_check},      {"DADD", bind_double_add},         {"DMUL", bind_double_multiply},
          {"DFMA", bind_double_multiply_add}, {"DSETP", bind_double_compare},    {"HADD2", bind_half_add},
          {"HFMA2", bind_half_multiply_add}};
}

}  // namespace warpglass::emu
