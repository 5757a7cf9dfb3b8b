// What ISETP, FSETP and DSETP share.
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
    const uint32_t is_equal = ones_if(a == b);
    const uint32_t is_greater = ones_if(a > b);
    const uint32_t ordered = (is_less & less) | (is_equal & equal) | (is_greater & greater);
    if constexpr (std::is_integral_v<T>) return ordered != 0;
    return (ordered | (~(is_less | is_equal | is_greater) & unordered)) != 0;
  }
};

// "P, Q, a, b, c": P is the comparison and Q its opposite, each combined with c.
class PredicatePair {
 public:
  explicit PredicatePair(Binder& binder)
      : logic_(binder.choose("AND OR XOR")), first_(binder.result<bool>()), second_(binder.result<bool>()) {
    binder.facts().lane_local = true;
  }

  void write(Registers& registers, LaneMask compared, LaneMask other, LaneMask lanes) const {
    first_.write(registers, combine(compared, other), lanes);
    second_.write(registers, combine(~compared, other), lanes);
  }

 private:
  LaneMask combine(LaneMask a, LaneMask b) const { return logic_ == 0 ? a & b : logic_ == 1 ? a | b : a ^ b; }

  int logic_;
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
