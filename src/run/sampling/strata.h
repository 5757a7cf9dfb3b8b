// Sorts a workload's segments into strata, whose members should take about the same time.
#pragma once

#include "run/runner.h"
#include "run/sampling/node_work.h"

namespace warpglass {

inline constexpr size_t kLongestLeadIn = 8;  // in segments

struct Segment {
  size_t first = 0, end = 0;  // positions
  size_t stratum = 0;
  double size = 0;
  uint64_t bytes = 0;
  // For its time to count, the segments from this one on must be timed too, and so leave the caches as they would be.
  size_t lead_in = 0;
  bool must_be_sample = false;  // so that the samples span the sizes of a stratum in which those differ
};

struct Strata {
  std::vector<Segment> segments;
  std::vector<size_t> members;  // how many each stratum has
};

// Members have the same kernels and edges, work of about the same size, such a segment before them, and about the same
// share of their data in L2.
Strata stratify(const Workload& workload, const std::vector<NodeWork>& nodes, const GpuConfig& gpu,
                const RunRules& rules);

}  // namespace warpglass
