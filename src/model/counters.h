#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpglass {

enum class Counter : uint8_t {
#define COUNTER(identifier, name, unit, meaning) identifier,
#include "model/counters.def"
#undef COUNTER
  count
};

struct CounterInfo {
  Counter counter;
  std::string_view name;
  std::string_view unit;
  std::string_view meaning;
};

inline constexpr CounterInfo kCounterTable[] = {
#define COUNTER(identifier, name, unit, meaning) {Counter::identifier, name, unit, meaning},
#include "model/counters.def"
#undef COUNTER
};

class Counters {
 public:
  uint64_t& operator[](Counter counter) { return values_[static_cast<size_t>(counter)]; }
  uint64_t operator[](Counter counter) const { return values_[static_cast<size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
    return *this;
  }

  Counters operator-(const Counters& earlier) const {
    Counters difference = *this;
    for (size_t i = 0; i < values_.size(); ++i) difference.values_[i] -= earlier.values_[i];
    return difference;
  }

  bool operator==(const Counters&) const = default;

 private:
  std::array<uint64_t, static_cast<size_t>(Counter::count)> values_ = {};
};

// The same, unit by unit.
struct ChipCounters {
  Counters total;
  std::vector<Counters> sms, gpcs, slices, channels;
};

}  // namespace warpglass
