#pragma once

#include "profiler/gpu/backend.h"

namespace warpglass::profiler {

DeviceFacts read_device_facts(int device);

}  // namespace warpglass::profiler
