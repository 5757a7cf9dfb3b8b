#pragma once

#include "base/error.h"
#include "launch/lean_launch.h"
#include "run/run.h"
#include "run/trace_cache.h"

namespace warpglass {

struct NodeWork {
  LaunchHeader header;  // of a launch
  LaunchWork work;
  bool is_known = false;  // if not, its failure will show when it is timed

  // About what it costs to time, and a measure of its size.
  double size() const { return static_cast<double>(work.instructions + work.requests); }
};

// For a look ahead at a launch: gives an empty result if that fails.
template <class Look>
auto unless_it_fails(const Look& look) -> decltype(look()) {
  try {
    return look();
  } catch (const KernelError&) {
    return {};
  } catch (const InputError&) {
    return {};
  }
}

// By position. A lean capture has it all; of other snapshots, only those that differ are emulated.
std::vector<NodeWork> work_of_nodes(const std::vector<LaunchInput>& launches, const Workload& workload,
                                    const GpuConfig& gpu, const RunOptions& options, const TraceCache& cache);

}  // namespace warpglass
