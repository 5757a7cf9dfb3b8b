#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/advice.h"

namespace warpglass {

// For a kernel or run that took this long.
nlohmann::ordered_json advice_json(const std::vector<Advice>& list, double nanoseconds);

// For a terminal: the run, and the longest of the distinct kernels that were examined. Empty without advice.
std::string advice_summary(const RunResult& run);

}  // namespace warpglass
