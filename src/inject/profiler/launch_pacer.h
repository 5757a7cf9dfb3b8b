#pragma once

#include "base/files.h"

namespace warpglass::profiler {

// If the sampler takes bursts, makes each launch of this process wait for one.
void pace_launches(const Path& launches_folder);

}  // namespace warpglass::profiler
