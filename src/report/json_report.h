#pragma once

#include "report/results.h"

namespace warpglass {

// The results file of docs/formats.md.
std::string results_json(const RunResult& run);

}  // namespace warpglass
