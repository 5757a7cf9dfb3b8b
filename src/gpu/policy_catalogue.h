// The policy objects that a GPU's parameters can name: the built-in ones and those of its plugins.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "gpu/gpu_config.h"
#include "plugin/declarations.h"

namespace warpglass {

// A policy misbehaved. It ends the whole run, since every launch would meet it.
class PolicyError : public InputError {
 public:
  using InputError::InputError;
};

// A parameter that names a policy.
struct PolicySlot {
  const Param<std::string>& choice;
  policy::Kind kind;
  const char* built_in = "";  // the value that stands for the unit's own behaviour
};

std::vector<PolicySlot> policy_slots(const GpuConfig& gpu);

struct Declared {
  std::string name;  // within its policy
  std::string unit;
  std::string meaning;
};

struct DeclaredParam : Declared {
  std::string name_in_group;
  policy::ValueType type;
  double value, least, most;
};

struct CataloguedPolicy {
  policy::Registration registration;
  std::string plugin;  // its file's name; empty if it is built in
  std::vector<DeclaredParam> params;
  std::vector<Declared> counters;
};

class PolicyCatalogue {
 public:
  // Null if there is none.
  const CataloguedPolicy* find(policy::Kind kind, std::string_view name) const;

  std::deque<CataloguedPolicy> policies;
};

// Loads the plugins, and gives the GPU the parameters of all policies at their defaults. Throws InputError.
void catalogue_policies(GpuConfig& gpu, const std::vector<std::string>& plugins);

struct ChosenPolicy {
  std::string key;     // of its slot, as in "l2.replacement"
  std::string prefix;  // of its parameters and counters, as in "l2.srrip."
  const CataloguedPolicy* policy;
  size_t first_counter;  // in Counters::of_policies

  // Or else a stateless policy of model/policy.h, from a plugin.
  bool is_object() const { return policy->registration.make != nullptr; }
  // As in "l2.replacement=srrip (srrip.so)".
  std::string title() const;
};

// Those of the catalogue that the GPU's parameters name.
std::vector<ChosenPolicy> chosen_policies(const GpuConfig& gpu);
std::optional<ChosenPolicy> chosen_by(const GpuConfig& gpu, const Param<std::string>& choice);
// Whether `choice` names a policy object, and not a stateless policy or the unit's own behaviour.
bool names_object(const GpuConfig& gpu, const Param<std::string>& choice);
bool chooses_policy_objects(const GpuConfig& gpu);
// Their counters under their full names, in the order of Counters::of_policies.
std::vector<Declared> policy_counters(const GpuConfig& gpu);

// The same GPU for a process that only emulates, and has no plugins.
GpuConfig without_policy_parameters(GpuConfig gpu);

}  // namespace warpglass
