#pragma once

#include "accelsim/files/kernel_list.h"
#include "accelsim/options/run_options.h"
#include "gpu/gpu_config.h"

namespace warpglass::dropin {

// Runs the kernels, printing statistics and writing the time series. Returns false if a limit stopped it.
bool run_list(const accelsim::KernelList& list, const GpuConfig& gpu, const accelsim::RunOptions& options);

}  // namespace warpglass::dropin
