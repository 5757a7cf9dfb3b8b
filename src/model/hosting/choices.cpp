#include "model/hosting/choices.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace warpglass {
namespace {

template <class Functions>
std::vector<std::string> names_in_table() {
  std::vector<std::string> names;
  for (const auto& [name, functions] : policy_table<Functions>()) names.push_back(name);
  return names;
}

std::vector<std::string> names_outside_catalogue(const PolicySlot& slot) {
  switch (slot.kind) {
    case policy::Kind::warp_scheduler:
      return names_in_table<WarpScheduler>();
    case policy::Kind::replacement:
      return names_in_table<Replacement>();
    case policy::Kind::address_hash:
      return names_in_table<AddressHash>();
    case policy::Kind::dram_scheduler:
      return names_in_table<DramScheduler>();
    default:
      return {slot.built_in};
  }
}

}  // namespace

const GpuConfig& with_known_policies(const GpuConfig& gpu) {
  static const PolicyCatalogue none;
  for (const PolicySlot& slot : policy_slots(gpu)) {
    std::vector<std::string> names = names_outside_catalogue(slot);
    for (const CataloguedPolicy& policy : (gpu.policies ? *gpu.policies : none).policies) {
      if (policy.registration.kind != slot.kind) continue;
      if (std::ranges::count(names, policy.registration.name) != 0)
        throw InputError("{} has a policy '{}', which is a built-in name", policy.plugin, policy.registration.name);
      names.emplace_back(policy.registration.name);
    }
    if (std::ranges::count(names, *slot.choice) != 0) continue;
    for (const PolicySlot& other : policy_slots(gpu)) {
      if (gpu.policies && gpu.policies->find(other.kind, *slot.choice) != nullptr)
        throw InputError("{} is '{}', but that is a policy for {}", slot.choice.key(), *slot.choice,
                         other.choice.key());
    }
    std::ranges::sort(names);
    const std::string nearest = suggestion(*slot.choice, names);
    throw InputError("{} is '{}', but must be one of {}{}", slot.choice.key(), printable(*slot.choice),
                     fmt::join(names, ", "), nearest.empty() ? "; --plugin adds others" : nearest);
  }
  return gpu;
}

}  // namespace warpglass
