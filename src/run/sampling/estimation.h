// From the samples of a run to a result for every node.
#pragma once

#include "run/sampling/strata.h"
#include "run/sampling/time_fit.h"

namespace warpglass {

struct SegmentProgress {
  bool is_timed = false;
  bool is_sample = false;  // its lead-in was timed too, and none of its nodes failed
  bool has_failed = false;
  size_t ended_nodes = 0;
  double end_ns = 0;    // of its last node, and then of all so far
  double added_ns = 0;  // to the time of the segments before it
};

struct StratumSamples {
  TimeFit fit;
  size_t promised = 0;  // samples, those still running included
  size_t latest = 0;    // the last sample, or while there is none the last segment that was timed
};

// Gives every node its result and its place in time. Returns how far the total may be off, in nanoseconds.
double estimate_results(const Workload& workload, const std::vector<NodeWork>& nodes, const Strata& strata,
                        const std::vector<SegmentProgress>& progress, const std::vector<StratumSamples>& samples,
                        std::vector<KernelResult>& results);

}  // namespace warpglass
