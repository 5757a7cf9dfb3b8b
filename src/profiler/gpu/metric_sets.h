#pragma once

#include <string>
#include <vector>

namespace warpglass::profiler {

// What the plot's panels and the overlay need, the most important first. A chip gets those that it can sample together.
std::vector<std::string> default_metrics();

// The small set to which `warpglass profile -m GROUP` adds.
std::vector<std::string> base_metrics();
std::vector<std::string> group_metrics(const std::string& group);

}  // namespace warpglass::profiler
