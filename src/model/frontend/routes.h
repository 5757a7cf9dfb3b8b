#pragma once

#include "model/frontend/launch_path.h"

namespace warpglass {

// How each node reaches the GPU, by its position. The host is taken to be ahead: it has queued all that it can.
std::vector<LaunchPath> paths_of(const Workload& workload, const GpuConfig& gpu);

}  // namespace warpglass
