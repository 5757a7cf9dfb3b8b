// What every policy is made of: its parameters, its counters and its name. docs/policies.md is the guide.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpglass::policy {

enum class Kind : uint8_t {
  warp_scheduler,
  block_placement,
  replacement,
  prefetcher,
  address_hash,
  dram_scheduler,
  page_policy,
  governor,
  observer,
};

enum class Unit : uint8_t { chip, sm, l2_slice, dram_channel };

// Where one object of a policy sits. An SM's cache is its L1.
struct Site {
  Unit unit = Unit::chip;
  uint32_t number = 0;  // of the SM, slice or channel
  uint32_t sets = 256;  // of the cache; an SM's warp scheduler and observer are not told
  uint32_t ways = 16;
  uint32_t sms = 132;
  uint32_t banks = 64;  // of a DRAM channel
  double sm_mhz = 1980;
};

enum class ValueType : uint8_t { integer, real, flag };

struct ParamDeclaration {
  std::string_view name, unit, meaning;
  ValueType type;
  double value, least, most;
};

struct CounterDeclaration {
  std::string_view name, unit, meaning;
};

// The simulator's side of one object.
class Setup {
 public:
  virtual double declare(const ParamDeclaration& param) = 0;
  // Returns its place among `counts`.
  virtual uint32_t declare(const CounterDeclaration& counter) = 0;

  Site site;
  uint64_t* counts = nullptr;

 protected:
  ~Setup() = default;
};

// Each unit makes an object of its own, and calls it from one thread at a time in the order of the unit's events. So
// a policy keeps its state in members. State that objects share would make results depend on the host's threads.
//
// One more object is made at a default Site, only to list the parameters and counters.
class Policy {
 public:
  explicit Policy(Setup& setup) : setup_(setup) {}
  Policy(const Policy&) = delete;
  // Assignment copies a policy's state, and leaves it where it is.
  Policy& operator=(const Policy&) { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)
  virtual ~Policy() = default;

  const Site& site() const { return setup_.site; }
  Setup& setup() const { return setup_; }

 private:
  Setup& setup_;
};

// The parameter "bits" of the policy "srrip" is l1.srrip.bits in L1, and l2.srrip.bits in L2.
template <class Value>
requires std::same_as<Value, int> || std::same_as<Value, double> || std::same_as<Value, bool>
class Param {
 public:
  Param(Policy* owner, std::string_view name, Value default_value, std::string_view unit, std::string_view meaning,
        double least = 0, double most = 1e6)
      : value_(static_cast<Value>(owner->setup().declare(
            ParamDeclaration{name, unit, meaning, kType, static_cast<double>(default_value), least, most}))) {}

  operator Value() const { return value_; }
  Value operator*() const { return value_; }

 private:
  static constexpr ValueType kType = std::same_as<Value, int>    ? ValueType::integer
                                     : std::same_as<Value, bool> ? ValueType::flag
                                                                 : ValueType::real;

  Value value_;
};

// Named like a parameter. Results sum it over the units, for the launch whose work each was doing. What a
// constructor or destructor counts is lost.
class Counter {
 public:
  Counter(Policy* owner, std::string_view name, std::string_view unit, std::string_view meaning)
      : setup_(owner->setup()), place_(setup_.declare(CounterDeclaration{name, unit, meaning})) {}
  Counter(const Counter&) = default;
  Counter& operator=(const Counter&) { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)

  void operator+=(uint64_t amount) const { setup_.counts[place_] += amount; }
  void operator++() const { *this += 1; }
  void operator++(int) const { *this += 1; }

 private:
  Setup& setup_;
  uint32_t place_;
};

struct Registration {
  Kind kind;
  const char* name;
  Policy* (*make)(Setup& setup) = nullptr;
  void (*copy)(Policy& to, const Policy& from) = nullptr;
  const void* functions = nullptr;  // in place of those, a stateless policy of model/policy.h
};

// Those of the plugin, or of the program, that this is compiled into.
inline std::vector<Registration>& registrations() {
  static std::vector<Registration> all;
  return all;
}

// Write `const bool registered = register_policy<Srrip>("srrip");` below the class.
template <std::derived_from<Policy> Class>
bool register_policy(const char* name) {
  Registration registration = {Class::kKind, name, [](Setup& setup) -> Policy* { return new Class(setup); }};
  if constexpr (Class::kKind == Kind::replacement || Class::kKind == Kind::prefetcher) {
    static_assert(std::is_copy_assignable_v<Class>,
                  "a cache's policy is copied with the cache, so each member must be assignable: no const, reference "
                  "or unique_ptr");
    registration.copy = [](Policy& to, const Policy& from) {
      static_cast<Class&>(to) = static_cast<const Class&>(from);
    };
  }
  registrations().push_back(registration);
  return true;
}

}  // namespace warpglass::policy
