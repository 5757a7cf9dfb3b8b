// Integer arithmetic and comparisons.
#include <algorithm>

#include "emu/instructions/compare.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

// Where a carry is wanted, -x is ~x and one more, so that subtracting zero carries. Gives that one.
uint32_t split_negation(Binder& binder, size_t ahead) {
  Operand& operand = binder.peek(ahead);
  if (!operand.negated) return 0;
  operand.negated = false;
  operand.inverted = true;
  return 1;
}

// 1 if `sum`, which is a + b and at most one more, has carried. A comparison would keep the compiler from vectorising.
template <class Word>
Word carry_of(Word a, Word b, Word sum) {
  return ((a & b) | ((a | b) & ~sum)) >> (8 * sizeof(Word) - 1);
}

// Gives the forms of an instruction one shape: an absent carry out goes nowhere, and an absent carry in is false.
void add_absent_carries(Binder& binder, size_t count, bool extended) {
  for (size_t carry = 1; carry <= count; ++carry) {
    if (!binder.is_predicate(carry)) binder.insert(carry, "PT");
    if (!extended) binder.insert(binder.remaining(), "!PT");
  }
}

void bind_add3(Binder& binder) {
  if (binder.take("64")) return binder.map([](uint64_t a, uint64_t b, uint64_t c) { return a + b + c; });
  const bool extended = binder.take("X");
  if (!extended && !binder.is_predicate(1))
    return binder.map([](uint32_t a, uint32_t b, uint32_t c) { return a + b + c; });
  add_absent_carries(binder, 2, extended);
  const uint32_t ones = split_negation(binder, 3) + split_negation(binder, 4) + split_negation(binder, 5);
  binder.map([ones](uint32_t a, uint32_t b, uint32_t c, bool p, bool q) {
    const uint32_t two = a + b;
    const uint32_t three = two + c;
    const uint32_t rest = ones + (p ? 1 : 0) + (q ? 1 : 0);
    const uint32_t sum = three + rest;
    const uint32_t carries = carry_of(a, b, two) + carry_of(two, c, three) + carry_of(three, rest, sum);
    return std::tuple(sum, ((carries | carries >> 1) & 1) != 0, (carries & 2) != 0);
  });
}

template <class Factor>
void bind_wide_multiply_add(Binder& binder, bool high, bool extended) {
  const auto product = [](Factor a, Factor b) {
    return static_cast<uint64_t>(std::conditional_t<std::is_signed_v<Factor>, int64_t, uint64_t>{a} * b);
  };
  if (!high && !extended && !binder.is_predicate(1))
    return binder.map([product](Factor a, Factor b, uint64_t c) { return product(a, b) + c; });
  add_absent_carries(binder, 1, extended);
  const uint32_t one = split_negation(binder, 4);
  const auto with_carry = [product, one](Factor a, Factor b, uint64_t c, bool carry) {
    const uint64_t partial = product(a, b) + c;
    const uint64_t rest = one + (carry ? 1 : 0);
    const uint64_t sum = partial + rest;
    return std::tuple(sum,
                      static_cast<uint32_t>(carry_of(product(a, b), c, partial) | carry_of(partial, rest, sum)) != 0);
  };
  if (!high) return binder.map(with_carry);
  binder.map([with_carry](Factor a, Factor b, uint64_t c, bool carry) {
    const auto [sum, carry_out] = with_carry(a, b, c, carry);
    return std::tuple(static_cast<uint32_t>(sum >> 32), carry_out);
  });
}

void bind_multiply_add(Binder& binder) {
  binder.ignore("MOV SHL IADD");
  const bool is_unsigned = binder.take("U32");
  const bool extended = binder.take("X");
  const bool high = binder.take("HI");
  if (high || binder.take("WIDE")) {
    return is_unsigned ? bind_wide_multiply_add<uint32_t>(binder, high, extended)
                       : bind_wide_multiply_add<int32_t>(binder, high, extended);
  }
  if (extended) return binder.map([](uint32_t a, uint32_t b, uint32_t c, bool p) { return a * b + c + (p ? 1 : 0); });
  binder.map([](uint32_t a, uint32_t b, uint32_t c) { return a * b + c; });
}

void bind_shift_add(Binder& binder) {
  const bool high = binder.take("HI");
  const bool extended = binder.take("X");
  const bool sign_extends = binder.take("SX32");
  const size_t shift_at = binder.remaining() - (extended ? 2 : 1);
  if (!binder.peek(shift_at).is(OperandKind::integer)) binder.reject("the shift is not an immediate");
  const uint32_t shift = binder.peek(shift_at).value & 31;
  binder.erase(shift_at);
  if (!high && !extended && !binder.is_predicate(1))
    return binder.map([shift](uint32_t a, uint32_t b) { return (a << shift) + b; });

  add_absent_carries(binder, 1, extended);
  if (!high || sign_extends) binder.insert(4, "RZ");
  // The sign of `a` applies to the shifted value.
  const uint32_t ones = split_negation(binder, 2) + split_negation(binder, 3);
  const uint32_t flip = ones_if(std::exchange(binder.peek(2).inverted, false));
  binder.map([=, is_high = ones_if(high), sign = ones_if(sign_extends)](uint32_t a, uint32_t b, uint32_t c, bool p) {
    const uint32_t upper = c | (static_cast<uint32_t>(static_cast<int32_t>(a) >> 31) & sign);
    const uint32_t shifted = ((upper << shift | a >> 1 >> (31 - shift)) & is_high) | (a << shift & ~is_high);
    const uint32_t partial = (shifted ^ flip) + b;
    const uint32_t rest = ones + (p ? 1 : 0);
    const uint32_t sum = partial + rest;
    return std::tuple(sum, (carry_of(shifted ^ flip, b, partial) | carry_of(partial, rest, sum)) != 0);
  });
}

// Flipping the top bit makes a signed comparison serve unsigned values.
int32_t take_sign_bias(Binder& binder) { return binder.choose("S32 U32", 0) == 1 ? INT32_MIN : 0; }

void bind_integer_compare(Binder& binder) {
  const Relation relation = Relation::take(binder);
  const int32_t bias = take_sign_bias(binder);
  const auto test = [relation, bias](int32_t a, int32_t b) { return relation.holds(a ^ bias, b ^ bias); };
  if (!binder.take("EX")) return bind_comparison<int32_t>(binder, test);

  const PredicatePair results(binder);
  const auto a = binder.source<int32_t>();
  const auto b = binder.source<int32_t>();
  const auto c = binder.source<bool>();
  const auto low_words = binder.source<bool>();
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto left = a.read(registers);
    const auto right = b.read(registers);
    const LaneMask equal = lanes_where([=](int lane) { return left[lane] == right[lane]; });
    const LaneMask compared = lanes_where([=](int lane) { return test(left[lane], right[lane]); });
    results.write(registers, (equal & low_words.mask(registers)) | (~equal & compared), c.mask(registers), lanes);
  });
}

void bind_integer_absolute(Binder& binder) {
  binder.map([](uint32_t a) { return static_cast<int32_t>(a) < 0 ? 0 - a : a; });
}

}  // namespace

InstructionRows integer_instructions() {
  return {{"IADD3 UIADD3", bind_add3},
          {"IMAD UIMAD", bind_multiply_add},
          {"LEA ULEA", bind_shift_add},
          {"ISETP UISETP", bind_integer_compare},
          {"IABS", bind_integer_absolute}};
}

}  // namespace warpglass::emu
