// The policies that a run chose from its catalogue, and what they counted.
#pragma once

#include "base/json.h"
#include "report/results.h"

namespace warpglass {

// By the parameter that chooses each: its name, its plugin, and the units and meanings of its counters.
Json policies_json(const GpuConfig& gpu);
// Their counts over the run, and a hint for each plugin of which nothing is chosen.
std::string policy_summary(const RunResult& run);
// One line for each policy of the plugins, with the settings that would choose it.
std::string describe_plugin_policies(const GpuConfig& gpu);

}  // namespace warpglass
