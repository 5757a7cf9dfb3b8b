#include "workload/workload.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "workload/transfers.h"

namespace warpglass {

uint64_t Node::bytes() const { return bytes_of(transfers); }

uint64_t bytes_of(const std::vector<Transfer>& transfers) {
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

LaunchMode launch_mode_named(std::string_view name) {
  for (const LaunchMode mode : {LaunchMode::stream, LaunchMode::graph}) {
    if (name == name_of(mode)) return mode;
  }
  throw InputError("the launch mode must be stream or graph, not '{}'", printable(name));
}

std::string_view name_of(NodeKind kind) { return std::array{"launch", "copy", "memset"}[static_cast<int>(kind)]; }

std::string_view name_of(EdgeKind kind) {
  return std::array{"stream", "event", "host", "graph", "programmatic"}[static_cast<int>(kind)];
}

std::string_view name_of(MemoryKind kind) { return std::array{"device", "pinned", "pageable"}[static_cast<int>(kind)]; }

}  // namespace warpglass
