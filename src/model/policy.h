// Stateless policies: a few functions under a name, in a plugin or in a file of policies/. plugin/policies.h has the
// policies that keep state.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#ifdef WARPGLASS_PLUGIN
#include "plugin/declarations.h"
#else
#include "base/error.h"
#include "base/text.h"
#endif

namespace warpglass {

// sm.warp_scheduler
struct WarpScheduler {
  // Stay with the warp that issued last while it is ready and did not yield.
  bool greedy;
  // Asked only when several of a sub-core's 16 slots could issue. `by_age` lists the occupied ones, oldest first.
  int (*pick)(uint32_t ready_slots, int last_slot, std::span<const uint8_t> by_age);
};

// l1.replacement, l2.replacement: a miss evicts the line of its set with the lowest rank. `clock` counts the set's
// accesses.
struct Replacement {
  uint32_t (*rank_on_fill)(uint32_t clock);
  uint32_t (*rank_on_hit)(uint32_t clock, uint32_t rank);
};

// l2.hash: which of `targets` partitions, slices or channels holds the index-th piece of memory.
struct AddressHash {
  uint32_t (*spread)(uint64_t index, uint32_t targets);
};

// The requests that a DRAM channel may serve next, oldest first.
class DramChoices {
 public:
  virtual uint32_t size() const = 0;
  // The position of the oldest whose row is open, or size().
  virtual uint32_t first_row_hit() const = 0;
  // How long the bus would idle before this one's data, in any unit.
  virtual uint64_t delay(uint32_t position) const = 0;

 protected:
  ~DramChoices() = default;
};

// dram.scheduler
struct DramScheduler {
  uint32_t (*pick)(const DramChoices& choices);
};

template <class Policy>
std::map<std::string, Policy>& policy_table() {
  static std::map<std::string, Policy> table;
  return table;
}

#ifdef WARPGLASS_PLUGIN

template <class Policy>
bool register_policy(const char* name, Policy functions) {
  constexpr policy::Kind kKind = std::same_as<Policy, WarpScheduler> ? policy::Kind::warp_scheduler
                                 : std::same_as<Policy, Replacement> ? policy::Kind::replacement
                                 : std::same_as<Policy, AddressHash> ? policy::Kind::address_hash
                                                                     : policy::Kind::dram_scheduler;
  const auto [entry, is_new] = policy_table<Policy>().emplace(name, functions);
  policy::registrations().push_back({kKind, entry->first.c_str(), nullptr, nullptr, &entry->second});
  return is_new;
}

#else

template <class Policy>
bool register_policy(const char* name, Policy policy) {
  return policy_table<Policy>().emplace(name, policy).second;
}

template <class Policy>
Policy find_policy(const std::string& key, const std::string& name) {
  std::vector<std::string> names;
  std::string listed;
  for (const auto& [known, policy] : policy_table<Policy>()) {
    if (known == name) return policy;
    listed += (names.empty() ? "" : ", ") + known;
    names.push_back(known);
  }
  throw InputError("{} is '{}', but must be one of {}{}", key, printable(name), listed, suggestion(name, names));
}

#endif

}  // namespace warpglass
