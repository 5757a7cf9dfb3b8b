#pragma once

#include "live/live_gpu.h"

namespace warpglass::live {

// Writes the launch's trace into the folder, and changes no memory.
Path trace_trial(LiveGpu& gpu, const KernelCall& call, const Path& folder, int threads);

// The nanoseconds that a launch would take by itself, with cold caches. It changes no memory and is in no total, so
// several may run side by side.
double time_trial(LiveGpu& gpu, const KernelCall& call);

}  // namespace warpglass::live
