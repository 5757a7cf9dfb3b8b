#include "model/frontend/launch_path.h"

#include <algorithm>

#include "workload/transfers.h"

namespace warpglass {
namespace {

bool comes_from_host(const Transfer& transfer) {
  return transfer.source && transfer.source->memory != MemoryKind::device;
}

bool goes_to_host(const Transfer& transfer) { return transfer.destination.memory != MemoryKind::device; }

double gap_of(const LaunchPath& path, const GpuConfig& gpu) {
  const double branched = gpu.graph.gap + gpu.graph.branch_gap;
  switch (path.route) {
    case Route::stream:
      // Streams take turns at being resident, so this is the chance that one is not.
      return gpu.launch.gap +
             gpu.launch.switch_gap * std::max(0.0, 1 - 1.0 * gpu.launch.resident_streams / path.queued_streams);
    case Route::graph_start:
      return gpu.graph.start_gap;
    case Route::straight_graph:
      return gpu.graph.gap;
    case Route::branched_graph:
      return branched;
    case Route::wide_fork:
      return 2 * branched + gpu.graph.interval;
  }
  return 0;
}

}  // namespace

Executor executor_of(const std::vector<Transfer>& transfers, const GpuConfig& gpu) {
  if (std::any_of(transfers.begin(), transfers.end(), goes_to_host)) return Executor::copy_to_host;
  const bool from_host = std::any_of(transfers.begin(), transfers.end(), comes_from_host);
  const bool is_memset = !transfers.empty() && !transfers[0].source;
  const uint64_t most_inline = from_host ? *gpu.copy.inline_copy : is_memset ? *gpu.copy.inline_memset : 0;
  if (bytes_of(transfers) <= most_inline) return Executor::front_end;
  return from_host ? Executor::copy_to_device : Executor::sms;
}

double inline_nanoseconds(const std::vector<Transfer>& transfers, const GpuConfig& gpu) {
  return gpu.copy.inline_time +
         (std::any_of(transfers.begin(), transfers.end(), comes_from_host) ? *gpu.pcie.latency : 0);
}

double edge_nanoseconds(EdgeKind kind, Executor from, Executor to, const LaunchPath& path, const GpuConfig& gpu) {
  const Route route = path.route;
  if (kind == EdgeKind::programmatic)
    return route == Route::stream ? gpu.launch.dependent_gap : gpu.graph.dependent_gap;
  if (is_copy_engine(to)) return from == to ? 0 : *gpu.copy.start_gap;
  if (is_copy_engine(from)) return gpu.copy.end_gap;
  if (to == Executor::front_end) return 0;
  return gap_of(path, gpu) + (kind == EdgeKind::event && route == Route::stream ? *gpu.launch.event_gap : 0) +
         (from == Executor::front_end ? *gpu.copy.inline_handover : 0);
}

double release_nanoseconds(Route route, const GpuConfig& gpu) {
  return route == Route::stream ? gpu.launch.dependent_release : gpu.graph.dependent_release;
}

double occupancy_nanoseconds(Route route, bool is_dependent, const GpuConfig& gpu) {
  if (route != Route::stream) return gpu.graph.interval;
  return std::min<double>(gpu.launch.fetch_interval, is_dependent ? gpu.launch.dependent_gap : gpu.launch.gap);
}

double stream_preload_nanoseconds(bool is_dependent, const GpuConfig& gpu) {
  return (is_dependent ? gpu.launch.dependent_gap : gpu.launch.gap) -
         occupancy_nanoseconds(Route::stream, is_dependent, gpu);
}

}  // namespace warpglass
