#include "workload/workload.h"

#include <array>

namespace warpglass {

uint64_t Node::bytes() const {
  uint64_t total = 0;
  for (const Transfer& transfer : transfers) total += transfer.bytes();
  return total;
}

Workload launches_on_one_stream(size_t count) {
  Workload workload;
  for (size_t launch = 0; launch < count; ++launch) {
    Node& node = workload.nodes.emplace_back(Node{.launch = launch});
    if (launch != 0) node.after = {{launch - 1, EdgeKind::stream}};
  }
  return workload;
}

std::string_view name_of(LaunchMode mode) { return mode == LaunchMode::stream ? "stream" : "graph"; }

std::string_view name_of(NodeKind kind) { return std::array{"launch", "copy", "memset"}[static_cast<int>(kind)]; }

std::string_view name_of(EdgeKind kind) {
  return std::array{"stream", "event", "host", "graph", "programmatic"}[static_cast<int>(kind)];
}

std::string_view name_of(MemoryKind kind) { return std::array{"device", "pinned", "pageable"}[static_cast<int>(kind)]; }

}  // namespace warpglass
