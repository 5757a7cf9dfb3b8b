#pragma once

#include "inject/cuda/driver.h"

namespace warpglass::cuda {

int function_attribute(Driver& driver, const CUfunc_st& function, CUfunction_attribute attribute);

// Does not check that it fits.
LaunchShape shape_of(const CUfunc_st& function, const CUlaunchConfig& config);
CUlaunchConfig config_of(dim3 grid, dim3 block, size_t shared_bytes, CUstream stream = nullptr);
CUlaunchConfig config_of(const cudaLaunchConfig_t* config);

// Copies the arguments. Throws Failure for a launch that the driver would refuse.
Launch launch_of(Driver& driver, const void* function, const CUlaunchConfig& config, void** arguments, void** extra);

}  // namespace warpglass::cuda
