#include "model/hosting/hosted_policy.h"

#include <algorithm>
#include <utility>

namespace warpglass {
namespace {

double value_of(const GpuConfig& gpu, const std::string& key) {
  for (const PolicyParameter& parameter : gpu.policy_parameters) {
    if (std::visit([](const Parameter& any) { return any.key(); }, parameter) == key)
      return std::visit([](const auto& typed) { return static_cast<double>(*typed); }, parameter);
  }
  throw InputError("unknown parameter '{}'", key);
}

}  // namespace

void refuse_policy(const GpuConfig& gpu, const Param<std::string>& choice, const std::string& deed) {
  const std::optional<ChosenPolicy> chosen = chosen_by(gpu, choice);
  throw PolicyError("the policy {} {}", chosen ? chosen->title() : choice.key() + '=' + *choice, deed);
}

policy::Site site_in(const GpuConfig& gpu, policy::Unit unit, uint32_t number) {
  return {.unit = unit,
          .number = number,
          .sms = static_cast<uint32_t>(*gpu.chip.sms),
          .banks = static_cast<uint32_t>(*gpu.dram.banks),
          .sm_mhz = gpu.chip.sm_clock};
}

PolicyHost::PolicyHost(const GpuConfig& gpu, const Param<std::string>& choice, policy::Site place)
    : catalogue_(gpu.policies),
      chosen_(chosen_by(gpu, choice).value()),
      all_counters_(policy_counters(gpu).size()),
      unread_counts_(chosen_.policy->counters.size()) {
  site = place;
  for (const DeclaredParam& param : chosen_.policy->params)
    values_.push_back(value_of(gpu, chosen_.prefix + param.name));
  count_into(nullptr);
  renew();
}

PolicyHost::PolicyHost(const PolicyHost& other)
    : Setup(other),
      catalogue_(other.catalogue_),
      chosen_(other.chosen_),
      values_(other.values_),
      all_counters_(other.all_counters_),
      unread_counts_(other.unread_counts_) {
  count_into(nullptr);
  renew();
  *this = other;
}

PolicyHost& PolicyHost::operator=(const PolicyHost& other) {
  if (this != &other) naming_failures([&] { chosen_.policy->registration.copy(*policy_, *other.policy_); });
  return *this;
}

// The object goes first, since its destructor may count.
PolicyHost::~PolicyHost() {
  count_into(nullptr);
  policy_.reset();
}

Counters* PolicyHost::count_into(Counters* counters) {
  if (counters != nullptr) counters->of_policies.resize(all_counters_);
  counts = counters != nullptr ? counters->of_policies.data() + chosen_.first_counter : unread_counts_.data();
  return std::exchange(counters_, counters);
}

void PolicyHost::renew() {
  policy_.reset(naming_failures([&] { return chosen_.policy->registration.make(*this); }));
}

template <class Declarations>
size_t PolicyHost::place_of(std::string_view name, const Declarations& declared) const {
  const auto found = std::ranges::find(declared, name, &Declared::name);
  if (found == declared.end())
    refuse("declares '{}' only at times; every object must declare the same when it is made", printable(name));
  return found - declared.begin();
}

double PolicyHost::declare(const policy::ParamDeclaration& param) {
  return values_[place_of(param.name, chosen_.policy->params)];
}

uint32_t PolicyHost::declare(const policy::CounterDeclaration& counter) {
  return place_of(counter.name, chosen_.policy->counters);
}

}  // namespace warpglass
