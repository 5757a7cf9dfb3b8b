// What it costs to get a node from its stream or graph to the engine that runs it.
#pragma once

#include <optional>

#include "gpu/gpu_config.h"
#include "model/engine/time.h"
#include "workload/workload.h"

namespace warpglass {

enum class Route : uint8_t {
  stream,
  graph_start,     // it waits for no node of its own graph
  straight_graph,  // each node of its graph has at most one predecessor and one successor
  branched_graph,
  wide_fork,  // it follows a node with more than graph.fan_out successors
};

struct LaunchPath {
  Route route = Route::stream;
  // If set, the node starts this long after those that it waits for, and the route costs nothing.
  std::optional<Cycle> latency;
  int queued_streams = 1;  // that have launches waiting in the front end, its own included
};

enum class Executor : uint8_t {
  sms,        // launches, and the copies and memsets that the driver does with a kernel
  front_end,  // small memsets and copies, whose data is in the command itself
  copy_to_device,
  copy_to_host,
  none,  // a stand-in that only takes time
};

inline bool is_copy_engine(Executor executor) {
  return executor == Executor::copy_to_device || executor == Executor::copy_to_host;
}

Executor executor_of(const std::vector<Transfer>& transfers, const GpuConfig& gpu);
double inline_nanoseconds(const std::vector<Transfer>& transfers, const GpuConfig& gpu);

// From the end of a node, or from its trigger along a programmatic edge, to the start of one that waits for it.
double edge_nanoseconds(EdgeKind kind, Executor from, Executor to, const LaunchPath& path, const GpuConfig& gpu);
// From the end of a launch until its programmatic dependent's wait is over.
double release_nanoseconds(Route route, const GpuConfig& gpu);
// For which the front end is busy with a node. This is part of the edge's time, but other nodes wait for it.
double occupancy_nanoseconds(Route route, bool is_dependent, const GpuConfig& gpu);
// The rest of a stream's gap, in which the launch has been read and preloads its code.
double stream_preload_nanoseconds(bool is_dependent, const GpuConfig& gpu);

}  // namespace warpglass
