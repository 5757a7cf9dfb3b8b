#pragma once

#include "run/runner.h"

namespace warpglass {

// By position, with copies and memsets; empty for a node that has not ended.
using FinishedNodes = std::vector<std::optional<KernelResult>>;

// `run` has the settings. Isolated nodes are laid end to end.
RunResult gather_results(RunResult run, const Workload& workload, bool isolates_nodes, FinishedNodes nodes);

}  // namespace warpglass
