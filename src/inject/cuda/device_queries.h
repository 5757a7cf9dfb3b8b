#pragma once

#include "inject/cuda/driver.h"

namespace warpglass::cuda {

int device_attribute(const GpuConfig& gpu, CUdevice_attribute attribute);

}  // namespace warpglass::cuda
