#pragma once

#include "inject/cuda/driver.h"

namespace warpglass::cuda {

NodeKind kind_of(const Work& work);

CUgraphNode add_node(CUgraph_st& graph, std::span<const CUgraphNode> after, Work work);
std::shared_ptr<CUgraph_st> clone(const CUgraph_st& graph);

void add_to_capture(CapturePoint& stream, Work work);
// The stream waits for an event of a capture, and joins that if it is in none.
void join_capture(CapturePoint& stream, const CapturePoint& event);

GraphMemory graph_allocation(Driver& driver, size_t bytes);
GraphMemory graph_release(Driver& driver, Address address);

}  // namespace warpglass::cuda
