#pragma once

#include "workload/workload.h"

namespace warpglass {

// Cuts a workload wherever every later node waits, directly or not, for every earlier one. The time of the whole is
// then the sum of what each segment adds. Gives the position at which each begins, and then the end.
std::vector<size_t> segment_starts(const Workload& workload);

}  // namespace warpglass
