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
    if (of_policies.size() < other.of_policies.size()) of_policies.resize(other.of_policies.size());
    for (size_t i = 0; i < other.of_policies.size(); ++i) of_policies[i] += other.of_policies[i];
    return *this;
  }

  Counters operator-(const Counters& earlier) const {
    Counters difference = *this;
    for (size_t i = 0; i < values_.size(); ++i) difference.values_[i] -= earlier.values_[i];
    for (size_t i = 0; i < of_policies.size(); ++i) difference.of_policies[i] -= earlier.of_policy(i);
    return difference;
  }

  bool operator==(const Counters&) const = default;

  uint64_t of_policy(size_t index) const { return index < of_policies.size() ? of_policies[index] : 0; }

  template <class Archive>
  void keep(Archive& archive) {
    archive(values_, of_policies);
  }

  // Those that the GPU's policies declare, in the order of its parameters. Empty where no policy has counted.
  std::vector<uint64_t> of_policies;

 private:
  std::array<uint64_t, static_cast<size_t>(Counter::count)> values_ = {};
};

// The same, unit by unit.
struct ChipCounters {
  Counters total;
  std::vector<Counters> sms, gpcs, slices, channels;
};

}  // namespace warpglass
