// Arithmetic on floats and doubles.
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

  // .FTZ judges a result as if the exponent had no limit, which twice the result shows.
  float out(float value, float twice) const {
    return out(float_of(bits_of(value) & (denormal_keeps_ | ~ones_if(std::fabs(twice) < 0x1p-125F))));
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
  if (const int scale = binder.choose("D8 D4 D2 M1 M2 M4 M8", 3) - 3; scale != 0) {
    return map_rounded(binder, [factor = std::ldexp(1.0, scale), mode = FloatMode(binder)](float a, float b) {
      const double product = factor * mode.in(a)*mode.in(b);
      return mode.out(static_cast<float>(product), static_cast<float>(2 * product));
    });
  }
  if (binder.instruction().modifiers.empty()) return binder.map([](float a, float b) { return canonical(a * b); });
  map_rounded(binder, [mode = FloatMode(binder)](float a, float b) {
    return mode.out(mode.in(a)*mode.in(b), 2 * mode.in(a)*mode.in(b));
  });
}

void bind_float_multiply_add(Binder& binder) {
  if (!binder.instruction().has("FTZ") && !binder.instruction().has("SAT"))
    return map_rounded(binder, [](float a, float b, float c) { return canonical(std::fma(a, b, c)); });
  map_rounded(binder, [mode = FloatMode(binder)](float a, float b, float c) {
    return mode.out(std::fma(mode.in(a), mode.in(b), mode.in(c)), std::fma(2 * mode.in(a), mode.in(b), 2 * mode.in(c)));
  });
}

void bind_float_select(Binder& binder) {
  binder.map([](float a, float b, bool p) { return p ? a : b; });
}

// With .XORSIGN the result has the sign of the sources' product, and their bars stand for the magnitudes compared.
void bind_float_min_max(Binder& binder) {
  const uint32_t keeps_nan = ones_if(binder.take("NAN"));
  const uint32_t xor_sign = binder.take("XORSIGN") ? kFloatSign : 0;
  if (xor_sign != 0) binder.peek(1).absolute = binder.peek(2).absolute = false;
  binder.map([=, mode = FloatMode(binder)](float a, float b, bool least) {
    const uint32_t picked = pick_extreme(bits_of(mode.in(a)) & ~xor_sign, ones_if(std::isnan(a)),
                                         bits_of(mode.in(b)) & ~xor_sign, ones_if(std::isnan(b)), least, keeps_nan);
    return picked | (picked == kFloatNan ? 0 : (bits_of(a) ^ bits_of(b)) & xor_sign);
  });
}

void bind_float_set(Binder& binder) {
  const uint32_t truth = binder.take("BF") ? bits_of(1) : ~0U;
  binder.map([truth, relation = Relation::take(binder), logic = PredicateLogic(binder), mode = FloatMode(binder)](
                 float a, float b, bool p) {
    return logic(ones_if(relation.holds(mode.in(a), mode.in(b))), ones_if(p)) & truth;
  });
}

void bind_float_compare(Binder& binder) {
  const Relation relation = Relation::take(binder);
  bind_comparison<float>(binder, [relation, mode = FloatMode(binder)](float a, float b) {
    return relation.holds(mode.in(a), mode.in(b));
  });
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
  map_rounded(binder, [](double a, double b) { return with_nan_of(a + b, a, b, 0); });
}

void bind_double_multiply(Binder& binder) {
  map_rounded(binder, [](double a, double b) { return with_nan_of(a * b, a, b, 0); });
}

void bind_double_multiply_add(Binder& binder) {
  map_rounded(binder, [](double a, double b, double c) { return with_nan_of(std::fma(a, b, c), a, b, c); });
}

// .MIN and .MAX say whether to take the first source, and whether both are NaN.
void bind_double_compare(Binder& binder) {
  if (const int extreme = binder.choose("MIN MAX", -1); extreme >= 0) {
    return binder.map([least = extreme == 0, logic = PredicateLogic(binder)](double a, double b, bool p) {
      const bool below = a < b || (a == b && std::signbit(a));
      const bool takes_a = !std::isnan(a) && (std::isnan(b) || below == least);
      return std::tuple(logic(ones_if(takes_a), ones_if(p)) != 0,
                        logic(ones_if(std::isnan(a) && std::isnan(b)), ones_if(p)) != 0);
    });
  }
  bind_comparison<double>(binder,
                          [relation = Relation::take(binder)](double a, double b) { return relation.holds(a, b); });
}

}  // namespace

InstructionRows float_instructions() {
  return {{"FADD", bind_float_add},       {"FMUL", bind_float_multiply},      {"FFMA", bind_float_multiply_add},
          {"FSEL", bind_float_select},    {"FMNMX", bind_float_min_max},      {"FSETP", bind_float_compare},
          {"FSET", bind_float_set},       {"FCHK", bind_division_check},      {"DADD", bind_double_add},
          {"DMUL", bind_double_multiply}, {"DFMA", bind_double_multiply_add}, {"DSETP", bind_double_compare}};
}

}  // namespace warpglass::emu
