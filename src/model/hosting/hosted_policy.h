// A unit's hold on a policy object: it gives the object its parameters and counters, and names it when it fails.
#pragma once

#include <memory>

#include "gpu/policy_catalogue.h"
#include "model/counters.h"
#include "model/machine.h"
#include "plugin/policies.h"

namespace warpglass {

// Throws PolicyError: the policy that `choice` names did what `deed` says.
[[noreturn]] void refuse_policy(const GpuConfig& gpu, const Param<std::string>& choice, const std::string& deed);

policy::Site site_in(const GpuConfig& gpu, policy::Unit unit, uint32_t number = 0);

class PolicyHost : private policy::Setup {
 public:
  PolicyHost(const GpuConfig& gpu, const Param<std::string>& choice, policy::Site place);
  // The copy has the same state, and counts nothing yet. Assignment changes only the state.
  PolicyHost(const PolicyHost& other);
  PolicyHost& operator=(const PolicyHost& other);
  virtual ~PolicyHost();

  // Null to count nothing. Returns where it counted before.
  Counters* count_into(Counters* counters);
  // Replaces the object with a fresh one.
  void renew();

  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> deed, Arguments&&... arguments) const {
    throw PolicyError("the policy {} {}", chosen_.title(), fmt::format(deed, std::forward<Arguments>(arguments)...));
  }

 protected:
  template <class Call>
  auto naming_failures(const Call& call) const {
    try {
      return call();
    } catch (const PolicyError&) {
      throw;
    } catch (const std::exception& error) {
      refuse("threw: {}", printable(error.what()));
    } catch (...) {
      refuse("threw something that is no std::exception");
    }
  }

  std::unique_ptr<policy::Policy> policy_;

 private:
  double declare(const policy::ParamDeclaration& param) override;
  uint32_t declare(const policy::CounterDeclaration& counter) override;
  template <class Declarations>
  size_t place_of(std::string_view name, const Declarations& declared) const;

  std::shared_ptr<const PolicyCatalogue> catalogue_;  // which chosen_ points into
  ChosenPolicy chosen_;
  std::vector<double> values_;
  size_t all_counters_ = 0;
  Counters* counters_ = nullptr;
  std::vector<uint64_t> unread_counts_;
};

template <class Interface>
class Hosted : public PolicyHost {
 public:
  using PolicyHost::PolicyHost;

  template <class Method, class... Arguments>
  auto call(Method method, Arguments&&... arguments) const {
    return naming_failures(
        [&] { return (static_cast<Interface&>(*policy_).*method)(std::forward<Arguments>(arguments)...); });
  }
};

// Null unless `choice` names a policy object.
template <class Interface>
std::unique_ptr<Hosted<Interface>> host_policy(const GpuConfig& gpu, const Param<std::string>& choice,
                                               policy::Site site, Counters* counters) {
  if (!names_object(gpu, choice)) return nullptr;
  auto hosted = std::make_unique<Hosted<Interface>>(gpu, choice, site);
  hosted->count_into(counters);
  return hosted;
}

}  // namespace warpglass
