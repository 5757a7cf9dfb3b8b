#pragma once

#include "report/advice.h"

namespace warpglass::advice {

// What the gaps between a run's nodes cost.
struct LaunchGaps {
  // For each part of the run, with the workload that it timed.
  void add(const Workload& workload, const RunResult& part);
  std::optional<Advice> advice(const RunResult& run) const;

  double idle_ns = 0;        // in which nothing runs
  double graph_gain_ns = 0;  // if what went to streams were a graph
};

}  // namespace warpglass::advice
