#pragma once

#include "run/runner.h"

namespace warpglass {

struct FinishedNode {
  KernelResult result;              // of a copy or memset too
  std::optional<uint64_t> pattern;  // that later launches may repeat
};

// By position; empty for a node that has not ended.
using FinishedNodes = std::vector<std::optional<FinishedNode>>;

// `run` has the settings. Isolated nodes are laid end to end.
RunResult gather_results(RunResult run, const Workload& workload, bool isolates_nodes, FinishedNodes nodes);

}  // namespace warpglass
