// A workload as if it were repeated for seconds: its caches are warm, and a governor holds the power limit.
#pragma once

#include "run/run.h"

namespace warpglass {

// One repetition. The result's GPU has the clock that the governor settles at.
RunResult simulate_sustained(const RunInput& input, GpuConfig gpu, const RunOptions& options);

}  // namespace warpglass
