#include "gpu/gpu_config.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {

std::vector<Parameter*> GpuConfig::parameters() {
  std::vector<Parameter*> all;
  for (ParameterGroup* group :
       std::initializer_list<ParameterGroup*>{&chip, &launch, &sm, &pipe, &tensor, &fetch, &l1, &tma, &crossbar, &l2,
                                              &dram, &graph, &copy, &pcie, &power}) {
    group->append_to(all);
    for (PolicyParameter& each : policy_parameters) {
      Parameter* const parameter = std::visit([](Parameter& any) { return &any; }, each);
      if (std::string_view(parameter->group()) == group->group_name()) all.push_back(parameter);
    }
  }
  return all;
}

std::vector<const Parameter*> GpuConfig::parameters() const {
  const std::vector<Parameter*> all = const_cast<GpuConfig*>(this)->parameters();
  return {all.begin(), all.end()};
}

Parameter& GpuConfig::at(std::string_view key) {
  const std::vector<Parameter*> all = parameters();
  const std::string_view group = key.substr(0, key.find('.'));
  for (Parameter* const parameter : all) {
    if (parameter->group() == group && parameter->key() == key) return *parameter;
  }
  std::vector<std::string> keys(all.size());
  std::ranges::transform(all, keys.begin(), &Parameter::key);
  const std::string nearest = suggestion(key, keys);
  if (nearest.empty() && std::ranges::count(key, '.') == 2)
    throw InputError("unknown parameter '{}'; that of a policy needs its --plugin", printable(key));
  throw InputError("unknown parameter '{}'{}", printable(key),
                   nearest.empty() ? "; `warpglass config` lists them" : nearest);
}

void GpuConfig::validate() const {
  const auto require = [](bool holds, const Parameter& parameter, const std::string& rule) {
    if (!holds) throw InputError("{} is {}, but must {}", parameter.key(), parameter.text(), rule);
  };
  const std::vector<int>& sizes = chip.gpc_sms;
  require(
      sizes.empty() || (std::ssize(sizes) == chip.gpcs && std::accumulate(sizes.begin(), sizes.end(), 0) == chip.sms),
      chip.gpc_sms,
      fmt::format("be empty, or list {} GPCs (chip.gpcs) with {} SMs in all (chip.sms)", *chip.gpcs, *chip.sms));
  const std::vector<int>& carveouts = l1.carveouts;
  require(!carveouts.empty() && std::is_sorted(carveouts.begin(), carveouts.end()), l1.carveouts,
          "list sizes in rising order");
  require(carveouts.back() < l1.size, l1.size, fmt::format("exceed the largest of l1.carveouts, {}", carveouts.back()));
  require(sm.warps % 4 == 0, sm.warps, "be a multiple of the four sub-cores");
  require(l2.slices % l2.partitions == 0, l2.slices, fmt::format("be a multiple of l2.partitions, {}", *l2.partitions));
  require(l2.size * (1 << 20) >= 128.0 * l2.slices * l2.ways, l2.size, "give each slice at least one set");
  require(dram.refresh.nanoseconds() < dram.refresh_interval.nanoseconds() / 2, dram.refresh,
          "be less than half of dram.refresh_interval");
  for (const Param<int>* size :
       {&l1.shared_banks, &l2.interleave, &l2.partition_interleave, &l2.fill_bytes, &dram.row_bytes}) {
    require(std::has_single_bit<unsigned>(**size), *size, "be a power of two");
  }
}

}  // namespace warpglass
