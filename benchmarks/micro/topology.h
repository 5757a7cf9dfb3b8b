// Which SMs share what, as found on the GPU at hand.
#pragma once

#include <vector>

using Sms = std::vector<int>;

// SMs that a cluster can span, largest group first. A pair that joins no larger cluster is a group of its own.
const std::vector<Sms>& cluster_groups();
// Every SM, group by group.
Sms all_sms();
// The SMs of the L2 partition that is nearer to the arena's first line, or of the other one.
Sms partition_sms(bool near);
