#include "run/profiler_history.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/memory/gpc.h"
#include "run/sampling/node_work.h"

namespace warpglass {

std::vector<ProfilerHistory> profiler_history_of(const std::vector<LaunchInput>& launches, const Workload& workload,
                                                 const GpuConfig& gpu) {
  const auto is_from_gpu = [](const LaunchInput& launch) { return launch.load_touched_memory != nullptr; };
  if (std::ranges::none_of(launches, is_from_gpu)) return {};
  const uint64_t region_lines = lines_of_a_tlb_entry(gpu);
  std::vector<ProfilerHistory> history(workload.nodes.size());
  std::set<uint64_t> touched;
  const auto touch = [&](AddressRange range, std::vector<uint64_t>& new_regions) {
    if (range.bytes == 0) return;
    const uint64_t last = (range.end() - 1) / kLineBytes / region_lines;
    for (uint64_t region = range.address / kLineBytes / region_lines; region <= last; ++region) {
      if (touched.insert(region).second) new_regions.push_back(region);
    }
  };
  int profiled = 0;
  for (size_t position = 0; position < history.size(); ++position) {
    const Node& node = workload.nodes[position];
    ProfilerHistory& own = history[position];
    for (const Transfer& transfer : node.transfers) {
      if (transfer.source) touch({transfer.source->address, transfer.bytes()}, own.new_regions);
      touch({transfer.destination.address, transfer.bytes()}, own.new_regions);
    }
    if (node.kind == NodeKind::launch && is_from_gpu(launches[node.launch])) {
      for (const AddressRange range : unless_it_fails(launches[node.launch].load_touched_memory))
        touch(range, own.new_regions);
      if (++profiled > gpu.launch.profiler_early_launches) own.late_cycles = *gpu.launch.profiler_late_overhead;
    }
  }
  return history;
}

}  // namespace warpglass
