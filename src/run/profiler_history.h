// What Nsight Compute carries from one launch of a program to the next, although it empties the caches.
#pragma once

#include "gpu/gpu_config.h"
#include "run/inputs.h"

namespace warpglass {

// Only a capture from a GPU has one. Any other launch is timed as if replayed: early, and with its memory translated.
struct ProfilerHistory {
  std::vector<uint64_t> new_regions;  // of crossbar.translation_reach, that no earlier node touched
  uint64_t late_cycles = 0;           // that the profiler adds beyond launch.profiler_overhead
};

// By position.
std::vector<ProfilerHistory> profiler_history_of(const std::vector<LaunchInput>& launches, const Workload& workload,
                                                 const GpuConfig& gpu);

}  // namespace warpglass
