#include "gpu/policy_catalogue.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "plugin/plugin_file.h"

namespace warpglass {
namespace {

// Names become keys of GPU files, columns of tables and names of folders.
std::string checked_name(std::string_view name) {
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
    throw InputError("the name '{}' must be letters, digits and underscores", printable(name));
  return std::string(name);
}

// Takes down what a policy declares as it is made.
class Listing final : public policy::Setup {
 public:
  explicit Listing(CataloguedPolicy& policy) : policy_(policy) {}

  double declare(const policy::ParamDeclaration& param) override {
    const Declared declared = describe(param.name, param.unit, param.meaning);
    if (!(param.value >= param.least && param.value <= param.most)) {
      throw InputError("the default of '{}', {}, is outside its range, {} to {}; give another after its meaning",
                       declared.name, param.value, param.least, param.most);
    }
    policy_.params.push_back({declared, fmt::format("{}.{}", policy_.registration.name, param.name), param.type,
                              param.value, param.least, param.most});
    return param.value;
  }

  uint32_t declare(const policy::CounterDeclaration& counter) override {
    if (policy_.registration.kind == policy::Kind::address_hash)
      throw InputError("all units share an address hash, so it can have no counter");
    policy_.counters.push_back(describe(counter.name, counter.unit, counter.meaning));
    counts = &unread_;
    return 0;
  }

 private:
  Declared describe(std::string_view name, std::string_view unit, std::string_view meaning) {
    if (!names_.insert(checked_name(name)).second) throw InputError("it declares '{}' twice", name);
    return {std::string(name), printable(unit), printable(meaning)};
  }

  CataloguedPolicy& policy_;
  std::set<std::string> names_;
  uint64_t unread_ = 0;
};

std::string origin_of(const CataloguedPolicy& policy) { return policy.plugin.empty() ? "Warpglass" : policy.plugin; }

void add_policy(PolicyCatalogue& catalogue, const policy::Registration& registration, const std::string& plugin) {
  CataloguedPolicy policy = {registration, plugin};
  try {
    if (const CataloguedPolicy* const other = catalogue.find(registration.kind, checked_name(registration.name))) {
      if (other->registration.make == registration.make && other->registration.functions == registration.functions)
        return;
      throw InputError("{} has one of that kind and name too", origin_of(*other));
    }
    Listing listing(policy);
    if (registration.make != nullptr) delete registration.make(listing);
  } catch (const std::exception& error) {
    throw InputError("the policy '{}' of {}: {}", printable(registration.name), origin_of(policy), error.what());
  }
  catalogue.policies.push_back(std::move(policy));
}

PolicyParameter parameter_for(const DeclaredParam& declared, const char* group_name) {
  ParameterGroup group(group_name);
  const auto make = [&]<class Value>(Value) {
    Param<Value> parameter(&group, declared.name_in_group.c_str(), declared.unit.c_str(), declared.meaning.c_str(),
                           declared.least, declared.most);
    parameter.set(fmt::to_string(declared.value));
    return PolicyParameter(parameter);
  };
  return declared.type == policy::ValueType::integer ? make(0)
         : declared.type == policy::ValueType::real  ? make(0.0)
                                                     : make(false);
}

}  // namespace

std::vector<PolicySlot> policy_slots(const GpuConfig& gpu) {
  using policy::Kind;
  return {{gpu.chip.governor, Kind::governor, "power_limit"},
          {gpu.chip.observer, Kind::observer, "none"},
          {gpu.launch.block_placement, Kind::block_placement, "emptiest"},
          {gpu.sm.warp_scheduler, Kind::warp_scheduler},
          {gpu.l1.replacement, Kind::replacement},
          {gpu.l1.prefetcher, Kind::prefetcher, "none"},
          {gpu.l2.replacement, Kind::replacement},
          {gpu.l2.prefetcher, Kind::prefetcher, "none"},
          {gpu.l2.hash, Kind::address_hash},
          {gpu.dram.scheduler, Kind::dram_scheduler},
          {gpu.dram.page_policy, Kind::page_policy, "ideal"}};
}

const CataloguedPolicy* PolicyCatalogue::find(policy::Kind kind, std::string_view name) const {
  const auto found = std::ranges::find_if(policies, [&](const CataloguedPolicy& policy) {
    return policy.registration.kind == kind && policy.registration.name == name;
  });
  return found != policies.end() ? &*found : nullptr;
}

void catalogue_policies(GpuConfig& gpu, const std::vector<std::string>& plugins) {
  const auto catalogue = std::make_shared<PolicyCatalogue>();
  for (const policy::Registration& registration : policy::registrations()) add_policy(*catalogue, registration, "");
  for (const Path plugin : plugins) {
    for (const policy::Registration& registration : load_plugin(plugin))
      add_policy(*catalogue, registration, printable(plugin.filename().string()));
  }
  gpu.policies = catalogue;
  std::set<std::string> keys;
  for (const PolicySlot& slot : policy_slots(gpu)) {
    for (const CataloguedPolicy& policy : catalogue->policies) {
      if (policy.registration.kind != slot.kind) continue;
      const auto claim = [&](const Declared& declared) {
        const std::string key = fmt::format("{}.{}.{}", slot.choice.group(), policy.registration.name, declared.name);
        if (!keys.insert(key).second) throw InputError("two policies declare {}; rename one", key);
      };
      std::ranges::for_each(policy.params, claim);
      std::ranges::for_each(policy.counters, claim);
      for (const DeclaredParam& param : policy.params)
        gpu.policy_parameters.push_back(parameter_for(param, slot.choice.group()));
    }
  }
}

std::string ChosenPolicy::title() const {
  return fmt::format("{}={}{}", key, policy->registration.name,
                     policy->plugin.empty() ? "" : fmt::format(" ({})", policy->plugin));
}

std::vector<ChosenPolicy> chosen_policies(const GpuConfig& gpu) {
  std::vector<ChosenPolicy> chosen;
  size_t counters = 0;
  for (const PolicySlot& slot : policy_slots(gpu)) {
    const CataloguedPolicy* const policy = gpu.policies ? gpu.policies->find(slot.kind, *slot.choice) : nullptr;
    if (policy == nullptr) continue;
    chosen.push_back({slot.choice.key(), fmt::format("{}.{}.", slot.choice.group(), *slot.choice), policy, counters});
    counters += policy->counters.size();
  }
  return chosen;
}

std::optional<ChosenPolicy> chosen_by(const GpuConfig& gpu, const Param<std::string>& choice) {
  for (ChosenPolicy& chosen : chosen_policies(gpu)) {
    if (chosen.key == choice.key()) return std::move(chosen);
  }
  return std::nullopt;
}

bool names_object(const GpuConfig& gpu, const Param<std::string>& choice) {
  const std::optional<ChosenPolicy> chosen = chosen_by(gpu, choice);
  return chosen && chosen->is_object();
}

bool chooses_policy_objects(const GpuConfig& gpu) {
  return std::ranges::any_of(chosen_policies(gpu), &ChosenPolicy::is_object);
}

std::vector<Declared> policy_counters(const GpuConfig& gpu) {
  std::vector<Declared> all;
  for (const ChosenPolicy& chosen : chosen_policies(gpu)) {
    for (const Declared& counter : chosen.policy->counters)
      all.push_back({chosen.prefix + counter.name, counter.unit, counter.meaning});
  }
  return all;
}

GpuConfig without_policy_parameters(GpuConfig gpu) {
  gpu.policy_parameters.clear();
  return gpu;
}

}  // namespace warpglass
