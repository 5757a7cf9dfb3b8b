// Arithmetic on pairs of 16-bit floats.
#include <cmath>

#include "emu/instructions/compare.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kHalfSign = 0x8000;
constexpr uint32_t kHalfNan = 0x7fff;
constexpr uint32_t kOutOfBoundsNan = 0x7ff7;  // what TMA fills with

uint32_t half_of(Half2 pair, int which) { return static_cast<uint32_t>(pair) >> 16 * which & 0xffff; }

template <class OfHalf>
uint32_t both_halves(OfHalf of_half) {
  return of_half(0) | of_half(1) << 16;
}

// The format and .FTZ, for work on the bits alone.
struct HalfMode {
  bool brain;
  uint32_t infinity;
  uint32_t one;
  uint32_t denormal_keeps;

  explicit HalfMode(Binder& binder)
      : brain(binder.take("BF16_V2")),
        infinity(brain ? 0x7f80 : 0x7c00),
        one(brain ? 0x3f80 : 0x3c00),
        denormal_keeps(binder.take("FTZ") ? kHalfSign : ~0U) {}

  uint32_t flush(uint32_t half) const { return half & (denormal_keeps | ones_if((half & infinity) != 0)); }
  bool is_nan(uint32_t half) const { return static_cast<int32_t>(half & kHalfNan) > static_cast<int32_t>(infinity); }

  // A float that compares as the half does; an f16 has the smaller infinity, so it never reads as a NaN by chance.
  float ordered(uint32_t half) const { return float_of(flush(half) << 16 | ones_if(is_nan(half))); }
};

// a b + c as a float whose last bit is set if it is inexact, which can be rounded again without harm. The product is
// exact in Wide.
template <class Wide>
float sticky_multiply_add(float a, float b, float c) {
  const Wide product = Wide{a} * b;
  const auto sum = static_cast<float>(product + c);
  const Wide error = std::fabs(product) > std::fabs(c) ? (product - sum) + c : (c - Wide{sum}) + product;
  const Wide outward = error * std::copysign(1.0F, sum);
  return float_of((bits_of(sum) + ones_if(outward < 0)) | (outward < 0 ? 1 : 0) | (outward > 0 ? 1 : 0));
}

template <class MultiplyAdd>
void map_half_multiply_add(Binder& binder, HalfMode mode, MultiplyAdd multiply_add) {
  const uint32_t saturates = ones_if(binder.take("SAT"));
  const uint32_t no_negatives = saturates | ones_if(binder.take("RELU"));
  const uint32_t most = saturates != 0 ? mode.one : 0xffff;
  const uint32_t zeroing_factor = binder.take("OOB") ? kOutOfBoundsNan : ~0U;
  binder.map([=](Half2 a, Half2 b, Half2 c) {
    return both_halves([=](int which) {
      const uint32_t x = half_of(a, which);
      const uint32_t y = half_of(b, which);
      const uint32_t result = multiply_add(mode.flush(x), mode.flush(y), mode.flush(half_of(c, which)));
      const uint32_t zero = (ones_if(result >= kHalfSign) & no_negatives) | (ones_if(result == kHalfNan) & saturates) |
                            ones_if((x & kHalfNan) == zeroing_factor) | ones_if((y & kHalfNan) == zeroing_factor);
      return std::min(result, most) & ~zero;
    });
  });
}

void bind_half_terms(Binder& binder, HalfMode mode) {
  if (mode.brain) {
    return map_half_multiply_add(binder, mode, [](uint32_t a, uint32_t b, uint32_t c) {
      return to_bf16(sticky_multiply_add<double>(from_bf16(a), from_bf16(b), from_bf16(c)));
    });
  }
  // .FTZ judges a result as if the exponent had no limit.
  const float least = binder.instruction().has("FTZ") ? 0x1.ffep-15F : 0;
  map_half_multiply_add(binder, mode, [least](uint32_t a, uint32_t b, uint32_t c) {
    const float sum = sticky_multiply_add<float>(from_f16(a), from_f16(b), from_f16(c));
    return to_f16(sum) & (kHalfSign | ~ones_if(std::fabs(sum) < least));
  });
}

bool is_zero_operand(const Operand& operand, bool negated) {
  return operand.is(OperandKind::reg) && operand.index == kZeroRegister && operand.negated == negated;
}

void bind_half_multiply_add(Binder& binder) {
  binder.ignore("MMA");
  // "-RZ, RZ, high, low" is how the compiler loads a constant while the integer pipe is busy.
  if (is_zero_operand(binder.peek(1), true) && is_zero_operand(binder.peek(2), false) && binder.peek(2).text.empty() &&
      binder.peek(3).is(OperandKind::real) && binder.instruction().opcode == "HFMA2.MMA") {
    binder.erase(1);
    binder.erase(1);
    return binder.map([](Half2 constant) { return constant; });
  }
  bind_half_terms(binder, HalfMode(binder));
}

void bind_half_add(Binder& binder) {
  const HalfMode mode(binder);
  if (binder.take("F32")) {
    if (mode.brain) binder.reject("unknown pair of formats");
    return binder.map([mode](Half2 a, Half2 b) {
      return canonical(from_f16(mode.flush(half_of(a, 0))) + from_f16(mode.flush(half_of(b, 0))));
    });
  }
  binder.insert(2, mode.brain ? "0x3f803f80" : "0x3c003c00");
  bind_half_terms(binder, mode);
}

void bind_half_multiply(Binder& binder) {
  binder.insert(binder.remaining(), "-RZ");
  bind_half_terms(binder, HalfMode(binder));
}

// With .XORSIGN the result has the sign of the sources' product, and their bars stand for the magnitudes compared.
void bind_half_min_max(Binder& binder) {
  const HalfMode mode(binder);
  const uint32_t keeps_nan = ones_if(binder.take("NAN"));
  const uint32_t xor_sign = binder.take("XORSIGN") ? kHalfSign : 0;
  if (xor_sign != 0) binder.peek(1).absolute = binder.peek(2).absolute = false;
  const auto pick = [=](uint32_t a, uint32_t b, bool least) {
    const uint32_t x = (mode.flush(a) & ~xor_sign) << 16;
    const uint32_t y = (mode.flush(b) & ~xor_sign) << 16;
    const uint32_t picked =
        pick_extreme(x, ones_if(mode.is_nan(a)), y, ones_if(mode.is_nan(b)), least, keeps_nan) >> 16;
    return picked | (picked == kHalfNan ? 0 : (a ^ b) & xor_sign);
  };
  if (binder.instruction().mnemonic == "HMNMX2") {
    return binder.map([pick](Half2 a, Half2 b, bool least) {
      return both_halves([=](int which) { return pick(half_of(a, which), half_of(b, which), least); });
    });
  }
  binder.map([pick](Half2 a, Half2 b, Half2 c, bool least) {
    return both_halves(
        [=](int which) { return pick(pick(half_of(a, which), half_of(b, which), least), half_of(c, which), least); });
  });
}

auto take_half_test(Binder& binder, HalfMode mode) {
  return
      [mode, relation = Relation::take(binder), logic = PredicateLogic(binder)](Half2 a, Half2 b, bool p, int which) {
        const bool holds = relation.holds(mode.ordered(half_of(a, which)), mode.ordered(half_of(b, which)));
        return logic(ones_if(holds), ones_if(p));
      };
}

void bind_half_set(Binder& binder) {
  const HalfMode mode(binder);
  binder.map(
      [test = take_half_test(binder, mode), truth = binder.take("BF") ? mode.one : 0xffff](Half2 a, Half2 b, bool p) {
        return both_halves([=](int which) { return test(a, b, p, which) & truth; });
      });
}

// One predicate for each half.
void bind_half_compare(Binder& binder) {
  binder.map([test = take_half_test(binder, HalfMode(binder))](Half2 a, Half2 b, bool p) {
    return std::tuple(test(a, b, p, 0) != 0, test(a, b, p, 1) != 0);
  });
}

}  // namespace

InstructionRows half_instructions() {
  return {{"HFMA2", bind_half_multiply_add},    {"HADD2", bind_half_add}, {"HMUL2", bind_half_multiply},
          {"HMNMX2 VHMNMX", bind_half_min_max}, {"HSET2", bind_half_set}, {"HSETP2", bind_half_compare}};
}

}  // namespace warpglass::emu
