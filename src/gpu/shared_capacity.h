#pragma once

#include "gpu/gpu_config.h"

namespace warpglass {

// In bytes: the most shared memory that an SM can have, with what the driver reserves.
inline int largest_carveout(const L1Config& l1) { return (*l1.carveouts).back() * 1024; }

}  // namespace warpglass
