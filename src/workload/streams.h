// Changes which streams and graphs a workload's nodes are on, and keeps their order.
#pragma once

#include "workload/workload.h"

namespace warpglass {

// Gives each further branch of a graph a stream of its own, as the driver does. Their numbers follow the program's.
void spread_branches(Workload& workload);

// For a graph, the nodes outside graphs become one more. For streams, the branches must have been spread.
void set_launch_mode(Workload& workload, LaunchMode mode);

// The other's nodes start when all of the first's have ended. Its launches are counted from `first_launch`.
void append(Workload& workload, Workload other, size_t first_launch);

}  // namespace warpglass
