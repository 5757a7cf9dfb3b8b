// What Nsight Compute adds to a launch that it measures, and is no part of a GPU: a fixed cost, and dirty lines in L2.
#pragma once

#include "report/results.h"

namespace warpglass {

class TimedDevice;

// Before a launch that is to be compared with a profile.
void leave_profiler_residue(TimedDevice& device, const GpuConfig& gpu);

double profiled_nanoseconds(const KernelTiming& timing, const GpuConfig& gpu);
Counters profiled_counters(const KernelTiming& timing);

}  // namespace warpglass
