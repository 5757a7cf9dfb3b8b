// Numbers that cannot be mixed up with others. Programs built against the installed headers see the plain integers
// that were released, so no out-of-line function of those headers may take one.
#pragma once

#include <concepts>
#include <cstdint>

namespace warpglass {

// What a kind of number allows beyond comparison.
struct NameKind {};
struct PlaceKind {};   // stepping on
struct AmountKind {};  // sums and multiples

#ifdef WARPGLASS_DISTINCT_TYPES

template <class Kind, class Value>
class Distinct {
 public:
  Distinct() = default;
  constexpr explicit Distinct(Value value) : value_(value) {}
  constexpr explicit operator Value() const { return value_; }

  constexpr bool operator==(const Distinct&) const = default;
  constexpr bool operator<(Distinct other) const { return value_ < other.value_; }
  constexpr bool operator>(Distinct other) const { return value_ > other.value_; }
  constexpr bool operator<=(Distinct other) const { return value_ <= other.value_; }
  constexpr bool operator>=(Distinct other) const { return value_ >= other.value_; }

 private:
  Value value_;
};

template <std::derived_from<PlaceKind> Kind, class Value>
constexpr auto operator+(Distinct<Kind, Value> place, std::integral auto steps) {
  return Distinct<Kind, Value>(Value(place) + steps);
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr auto operator+(Distinct<Kind, Value> a, Distinct<Kind, Value> b) {
  return Distinct<Kind, Value>(Value(a) + Value(b));
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr void operator+=(Distinct<Kind, Value>& a, Distinct<Kind, Value> b) {
  a = a + b;
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr auto operator-(Distinct<Kind, Value> a, Distinct<Kind, Value> b) {
  return Distinct<Kind, Value>(Value(a) - Value(b));
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr auto operator%(Distinct<Kind, Value> a, Distinct<Kind, Value> b) {
  return Distinct<Kind, Value>(Value(a) % Value(b));
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr auto operator*(Distinct<Kind, Value> amount, std::integral auto factor) {
  return Distinct<Kind, Value>(Value(amount) * factor);
}

template <std::derived_from<AmountKind> Kind, class Value>
constexpr auto operator/(Distinct<Kind, Value> amount, std::integral auto parts) {
  return Distinct<Kind, Value>(Value(amount) / parts);
}

#else

template <class Kind, class Value>
using Distinct = Value;

#endif

}  // namespace warpglass
