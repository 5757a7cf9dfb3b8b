// From the parameters that name policies to what the Machine keeps of them.
#pragma once

#include "gpu/policy_catalogue.h"
#include "model/policy.h"

namespace warpglass {

// Returns its argument. Throws InputError for a name that no policy has, or that two have.
const GpuConfig& with_known_policies(const GpuConfig& gpu);

// The stateless policy that `choice` names. If it names an object, the unit asks that, and keeps `stand_in` for the
// rest.
template <class Functions>
Functions stateless_policy(const GpuConfig& gpu, const Param<std::string>& choice, Functions stand_in) {
  const std::optional<ChosenPolicy> chosen = chosen_by(gpu, choice);
  if (!chosen) return find_policy<Functions>(choice.key(), choice);
  return chosen->is_object() ? stand_in : *static_cast<const Functions*>(chosen->policy->registration.functions);
}

}  // namespace warpglass
