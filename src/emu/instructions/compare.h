// What the comparisons, minima and maxima of all types share.
#pragma once

#include "emu/bind/binder.h"

namespace warpglass::emu {

// The outcomes for which a comparison holds.
struct Relation {
  uint32_t less;
  uint32_t equal;
  uint32_t greater;
  uint32_t unordered;

  static Relation take(Binder& binder) {
    const int bits = binder.choose("F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T");
    return {ones_if((bits & 1) != 0), ones_if((bits & 2) != 0), ones_if((bits & 4) != 0), ones_if((bits & 8) != 0)};
  }

  template <class T>
  bool holds(T a, T b) const {
    const uint32_t is_less = ones_if(a < b);
    const uint32_t is_greater = ones_if(a > b);
    if constexpr (std::is_integral_v<T>)
      return (equal ^ (is_less & (less ^ equal)) ^ (is_greater & (greater ^ equal))) != 0;
    const uint32_t is_equal = ones_if(a == b);
    const uint32_t ordered = (is_less & less) | (is_equal & equal) | (is_greater & greater);
    return (ordered | (~(is_less | is_equal | is_greater) & unordered)) != 0;
  }
};

// .AND, .OR or .XOR, on any number of bits at once.
class PredicateLogic {
 public:
  explicit PredicateLogic(Binder& binder) {
    const int logic = binder.choose("AND OR XOR");
    if_one_ = ones_if(logic != 0);
    if_both_ = ones_if(logic != 2);
  }

  uint32_t operator()(uint32_t a, uint32_t b) const { return ((a ^ b) & if_one_) | (a & b & if_both_); }

 private:
  uint32_t if_one_;
  uint32_t if_both_;
};

// Of two floats of any format, given from the top bit down. -0 is below +0, and a NaN loses unless it is to be kept.
// The flags are masks, and so is a NaN result, but for its sign.
inline uint32_t pick_extreme(uint32_t a, uint32_t a_is_nan, uint32_t b, uint32_t b_is_nan, bool least,
                             uint32_t keeps_nan) {
  const auto key = [](uint32_t bits) { return static_cast<int32_t>(bits ^ ones_if(bits >> 31 != 0) >> 1); };
  const uint32_t takes_b = ((ones_if(key(a) < key(b)) ^ ones_if(least)) | a_is_nan) & ~b_is_nan;
  const uint32_t gives_nan = (a_is_nan & b_is_nan) | ((a_is_nan | b_is_nan) & keeps_nan);
  return (((b & takes_b) | (a & ~takes_b)) & ~gives_nan) | gives_nan >> 1;
}

// "P, Q, a, b, c": P is the comparison and Q its opposite, each combined with c.
class PredicatePair {
 public:
  explicit PredicatePair(Binder& binder)
      : combine_(binder), first_(binder.result<bool>()), second_(binder.result<bool>()) {
    binder.facts().lane_local = true;
  }

  void write(Registers& registers, LaneMask compared, LaneMask other, LaneMask lanes) const {
    first_.write(registers, combine_(compared, other), lanes);
    second_.write(registers, combine_(~compared, other), lanes);
  }

 private:
  PredicateLogic combine_;
  Result<bool> first_;
  Result<bool> second_;
};

// Binds "P, Q, a, b, c", where test(a, b) is the comparison.
template <class T, class Test>
void bind_comparison(Binder& binder, Test test) {
  const PredicatePair results(binder);
  const auto a = binder.source<T>();
  const auto b = binder.source<T>();
  const auto c = binder.source<bool>();
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto left = a.read(registers);
    const auto right = b.read(registers);
    const LaneMask compared = lanes_where([left, right, test](int lane) { return test(left[lane], right[lane]); });
    results.write(registers, compared, c.mask(registers), lanes);
  });
}

}  // namespace warpglass::emu
