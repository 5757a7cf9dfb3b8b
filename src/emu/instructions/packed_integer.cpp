// Minima, maxima, differences and dot products, of whole registers or of their halves and bytes.
#include <algorithm>

#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

uint32_t add_halves(uint32_t a, uint32_t b) { return ((a + b) & 0xffff) | ((a & 0xffff0000) + (b & 0xffff0000)); }

// Flipping the top bit makes a signed comparison serve unsigned values.
struct IntegerExtreme {
  int32_t bias;
  int32_t floor;  // zero with .RELU

  uint32_t operator()(uint32_t a, uint32_t b, bool least) const {
    const auto x = static_cast<int32_t>(a ^ bias);
    const auto y = static_cast<int32_t>(b ^ bias);
    return std::max(least ? std::min(x, y) : std::max(x, y), floor) ^ bias;
  }
};

// The extreme of two values, of three, or of a sum and a third.
void bind_integer_min_max(Binder& binder) {
  const int type = binder.choose("S32 U32 S16x2 U16x2", 0);
  const IntegerExtreme extreme = {type % 2 == 1 ? INT32_MIN : 0, binder.take("RELU") ? 0 : INT32_MIN};
  const bool adds = binder.instruction().mnemonic == "VIADDMNMX";
  const bool of_three = binder.instruction().mnemonic == "VIMNMX3";
  if (type < 2 && of_three) {
    return binder.map(
        [extreme](uint32_t a, uint32_t b, uint32_t c, bool least) { return extreme(extreme(a, b, least), c, least); });
  }
  if (!adds && !of_three) binder.insert(2, "RZ");
  if (type < 2)
    return binder.map([extreme](uint32_t a, uint32_t b, uint32_t c, bool least) { return extreme(a + b, c, least); });
  if (binder.peek(1).negated || binder.peek(2).negated) binder.reject("unexpected sign on a pair of halves");
  binder.map([=](uint32_t a, uint32_t b, uint32_t c, bool least) {
    const auto of_halves = [=](uint32_t x, uint32_t y) {
      return (extreme(x, y, least) & 0xffff0000) | extreme(x << 16, y << 16, least) >> 16;
    };
    return of_halves(of_three ? of_halves(a, b) : add_halves(a, b), c);
  });
}

void bind_add_two(Binder& binder) {
  if (!binder.take("16x2")) return binder.map([](uint32_t a, uint32_t b) { return a + b; });
  const uint32_t flip = ones_if(std::exchange(binder.peek(2).negated, false));
  binder.map([flip](uint32_t a, uint32_t b) { return add_halves(a, add_halves(b ^ flip, flip & 0x10001)); });
}

void bind_absolute_difference(Binder& binder) {
  binder.map([bias = binder.take("U32") ? 0 : 0x80000000](uint32_t a, uint32_t b, uint32_t c) {
    return std::max(a ^ bias, b ^ bias) - std::min(a ^ bias, b ^ bias) + c;
  });
}

void bind_byte_differences(Binder& binder) {
  const uint32_t bias = binder.take("U8") ? 0 : 0x80808080;
  const uint32_t sums = ones_if(binder.take("ACC"));
  binder.map([=](uint32_t a, uint32_t b, uint32_t c) {
    const auto part = [=](int shift) {
      const uint32_t x = (a ^ bias) >> shift & 0xff;
      const uint32_t y = (b ^ bias) >> shift & 0xff;
      return (std::max(x, y) - std::min(x, y)) << (shift & ~sums);
    };
    return part(0) + part(8) + part(16) + part(24) + (c & sums);
  });
}

// `sign` is the field's top bit if it is signed, or zero.
uint32_t extended_field(uint32_t word, int shift, uint32_t mask, uint32_t sign) {
  return ((word >> shift & mask) ^ sign) - sign;
}

void bind_dot_product(Binder& binder) {
  const bool of_four = binder.choose("2A 4A") == 1;
  const int first_shift = of_four ? 0 : 16 * binder.choose("LO HI");
  const uint32_t a_sign = of_four ? binder.choose("U8 S8") << 7 : binder.choose("U16 S16") << 15;
  const uint32_t b_sign = binder.choose("U8 S8") << 7;
  if (of_four) {
    return binder.map([=](uint32_t a, uint32_t b, uint32_t c) {
      const auto term = [=](int at) {
        return extended_field(a, at, 0xff, a_sign) * extended_field(b, at, 0xff, b_sign);
      };
      return term(0) + term(8) + term(16) + term(24) + c;
    });
  }
  binder.map([=](uint32_t a, uint32_t b, uint32_t c) {
    const auto term = [=](int at) {
      return extended_field(a, 2 * at, 0xffff, a_sign) * extended_field(b, first_shift + at, 0xff, b_sign);
    };
    return term(0) + term(8) + c;
  });
}

}  // namespace

InstructionRows packed_integer_instructions() {
  return {{"VIMNMX VIMNMX3 VIADDMNMX", bind_integer_min_max},
          {"VIADD", bind_add_two},
          {"VABSDIFF", bind_absolute_difference},
          {"VABSDIFF4", bind_byte_differences},
          {"IDP", bind_dot_product}};
}

}  // namespace warpglass::emu
