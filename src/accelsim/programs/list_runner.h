#pragma once

#include "accelsim/files/kernel_list.h"
#include "accelsim/options/run_options.h"
#include "gpu/gpu_config.h"

namespace warpglass::accelsim {

// Runs the kernels, printing statistics and writing the time series. Returns false if a limit stopped it.
bool run_list(const KernelList& list, const GpuConfig& gpu, const RunOptions& options);

}  // namespace warpglass::accelsim
