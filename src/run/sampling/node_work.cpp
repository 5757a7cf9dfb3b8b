#include "run/sampling/node_work.h"

#include <algorithm>

#include "base/error.h"
#include "base/thread_pool.h"
#include "gpu/occupancy.h"
#include "lean/launch_groups.h"

namespace warpglass {
namespace {

LaunchWork work_of_transfers(const std::vector<Transfer>& transfers) {
  constexpr size_t kMostListed = 12;
  LaunchWork work;
  for (const Transfer& transfer : transfers) {
    const auto add = [&](const Surface& side, std::vector<AddressRange>& runs) {
      work.requests += divide_up<uint64_t>(transfer.bytes(), kSectorBytes);
      if (side.memory != MemoryKind::device) return;
      work.bytes += transfer.bytes();
      if (runs.size() < kMostListed) runs.push_back({side.address, transfer.bytes()});
    };
    if (transfer.source) add(*transfer.source, work.read);
    add(transfer.destination, work.written);
    const uint64_t source_kind = transfer.source ? 1 + static_cast<int>(transfer.source->memory) : 0;
    work.code |= uint64_t{1} << (4 * source_kind + static_cast<int>(transfer.destination.memory));
  }
  return work;
}

// The snapshot's memory is read only if some of it steers the launch.
NodeWork work_of_snapshot(const LaunchInput& input, LaunchGroups& groups, const GpuConfig& gpu,
                          const EmulationOptions& options) {
  Snapshot launch = input.load_without_memory ? input.load_without_memory() : input.load_snapshot();
  std::vector<Region> regions = std::exchange(launch.regions, {});
  emu::LazyMemory memory = lazy_memory_of(regions);
  memory.read = [&, read = memory.read](Address address, std::span<char> into) {
    if (regions.back().content.size() == 0) regions = input.load_snapshot().regions;
    read(address, into);
  };
  return {launch.header,
          groups
              .take(
                  launch, memory, [] {}, share_of(gpu, launch.header), options)
              .lean.work,
          true};
}

}  // namespace

std::vector<NodeWork> work_of_nodes(const std::vector<LaunchInput>& launches, const Workload& workload,
                                    const GpuConfig& gpu, const RunOptions& options, const TraceCache& cache) {
  const std::vector<Node>& nodes = workload.nodes;
  std::vector<NodeWork> all(nodes.size());
  const auto is_at_hand = [&](const Node& node) {
    return node.kind != NodeKind::launch || launches[node.launch].is_lean();
  };
  ThreadPool(options.threads).for_each(nodes.size(), [&](size_t position, int) {
    const Node& node = nodes[position];
    if (!is_at_hand(node)) return;
    all[position] = unless_it_fails([&]() -> NodeWork {
      if (node.kind != NodeKind::launch) return {{}, work_of_transfers(node.transfers), true};
      const LaunchInput& input = launches[node.launch];
      return {input.load_header(), *input.work, input.work->instructions != 0};
    });
  });

  LaunchGroups groups;
  std::optional<ProgressBar> bar;
  if (options.shows_progress) bar.emplace("finding repeats");
  for (size_t position = 0; position < nodes.size(); ++position) {
    if (is_at_hand(nodes[position])) continue;
    const ProgressCallback progress = [&](double fraction) {
      if (options.checkpoint) options.checkpoint();
      if (bar) bar->update((static_cast<double>(position) + fraction) / static_cast<double>(nodes.size()));
    };
    progress(0);
    const LaunchInput& input = launches[nodes[position].launch];
    all[position] = unless_it_fails([&]() -> NodeWork {
      if (input.is_snapshot())
        return work_of_snapshot(input, groups, gpu, {.threads = options.threads, .progress = progress});
      const std::unique_ptr<TraceFile> trace = cache.trace_of(input, gpu, options.threads, progress);
      return {trace->info().header, survey_trace(*trace, options.threads).work, true};
    });
  }
  return all;
}

}  // namespace warpglass
