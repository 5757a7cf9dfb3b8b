#include "report/policy_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "gpu/policy_catalogue.h"
#include "report/run_energy.h"

namespace warpglass {
namespace {

std::string ways_to_choose(const CataloguedPolicy& policy, const GpuConfig& gpu) {
  std::vector<std::string> settings;
  for (const PolicySlot& slot : policy_slots(gpu)) {
    if (slot.kind == policy.registration.kind)
      settings.push_back(fmt::format("--set {}={}", slot.choice.key(), policy.registration.name));
  }
  return fmt::format("{}", fmt::join(settings, " or "));
}

struct ShownCounter {
  Declared declared;
  uint64_t count;
};

// A prefetcher also has the model's counts of its prefetches.
std::vector<ShownCounter> counters_of(const ChosenPolicy& chosen, const Counters& counts) {
  std::vector<ShownCounter> shown;
  for (const Declared& own : chosen.policy->counters)
    shown.push_back(
        {{chosen.prefix + own.name, own.unit, own.meaning}, counts.of_policy(chosen.first_counter + shown.size())});
  if (chosen.policy->registration.kind != policy::Kind::prefetcher) return shown;
  for (const Counter counter : chosen.key.starts_with("l1.")
                                   ? std::array{Counter::l1_prefetches, Counter::l1_useful_prefetches}
                                   : std::array{Counter::l2_prefetches, Counter::l2_useful_prefetches}) {
    const CounterInfo& info = kCounterTable[static_cast<size_t>(counter)];
    shown.push_back({{std::string(info.name), std::string(info.unit), std::string(info.meaning)}, counts[counter]});
  }
  return shown;
}

}  // namespace

Json policies_json(const GpuConfig& gpu) {
  Json json = Json::object();
  for (const ChosenPolicy& chosen : chosen_policies(gpu)) {
    const CataloguedPolicy& policy = *chosen.policy;
    Json counters = Json::object();
    for (const auto& [counter, count] : counters_of(chosen, {}))
      counters[counter.name] = {{"unit", counter.unit}, {"meaning", counter.meaning}};
    json[chosen.key] = {{"name", policy.registration.name},
                        {"plugin", policy.plugin.empty() ? Json() : Json(policy.plugin)},
                        {"counters", std::move(counters)}};
  }
  return json;
}

std::string policy_summary(const RunResult& run) {
  if (!run.gpu.policies) return "";
  const std::vector<ChosenPolicy> all_chosen = chosen_policies(run.gpu);
  Counters total;
  if (!all_chosen.empty()) {
    for (const Placement& node : placements_of(run)) total += activity_of(node).counters;
  }
  std::string text;
  for (const ChosenPolicy& chosen : all_chosen) {
    text += fmt::format("Policy {}\n", chosen.title());
    for (const auto& [counter, count] : counters_of(chosen, total))
      text += fmt::format("{:>14}  {}: {} {}\n", with_commas(count), counter.name, counter.unit, counter.meaning);
  }
  for (const CataloguedPolicy& policy : run.gpu.policies->policies) {
    const auto shares_plugin = [&](const ChosenPolicy& chosen) { return chosen.policy->plugin == policy.plugin; };
    if (!policy.plugin.empty() && std::ranges::none_of(all_chosen, shares_plugin))
      text +=
          fmt::format("{} is loaded, but takes no part without {}\n", policy.plugin, ways_to_choose(policy, run.gpu));
  }
  return text.empty() ? text : '\n' + text;
}

std::string describe_plugin_policies(const GpuConfig& gpu) {
  std::string text;
  for (const CataloguedPolicy& policy : gpu.policies->policies) {
    if (!policy.plugin.empty()) text += fmt::format("  {}\n", ways_to_choose(policy, gpu));
  }
  return text;
}

}  // namespace warpglass
