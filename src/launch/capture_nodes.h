// The part of a line of a capture's index that describes a node of the workload.
#pragma once

#include "base/json.h"
#include "workload/workload.h"

namespace warpglass {

// Of a launch, only its place in the order.
Json node_to_json(const Node& node);

// Leaves Node::launch to the caller. Errors are InputErrors.
Node read_node(const JsonFields& fields, const std::vector<Node>& earlier);

}  // namespace warpglass
