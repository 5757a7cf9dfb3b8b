// The one runner, behind `sim`, the Python API and Accel-Sim's command line.
#pragma once

#include "run/run.h"

namespace warpglass {

class Adviser;
struct LastingDevice;

// Where those differ.
struct RunRules {
  // Each node runs alone on idle units, and the results are laid end to end.
  bool isolates_nodes = false;
  bool plants_profiler_residue = false;  // before each isolated node
  bool preloads_host_copies = true;      // those that are not nodes themselves
  bool flushes_l2 = false;               // after each node
  std::optional<uint64_t> latency;       // in cycles, of every edge
  // Called as each launch ends or fails, which need not be in their order. It may throw, to stop the run.
  std::function<void(const KernelResult&)> on_end;
  LastingDevice* lasting = nullptr;  // in place of a fresh device, for nodes that are not isolated
  Adviser* adviser = nullptr;
};

// If the watcher stops a run whose nodes are not isolated, those that had not started are left out.
RunResult run_nodes(const std::vector<LaunchInput>& launches, const Workload& workload, const GpuConfig& gpu,
                    const RunOptions& options, const RunRules& rules);

// simulate_workload() for the next part of a program, if there is a device. The caller has the adviser advise.
RunResult simulate_part(const RunInput& input, const GpuConfig& gpu, const RunOptions& options, LastingDevice* lasting,
                        Adviser* adviser);

}  // namespace warpglass
