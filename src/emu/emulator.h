// Runs a launch on the CPU and records its trace. Knows no cycles.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/progress.h"
#include "gpu/gpu_config.h"
#include "launch/snapshot.h"

namespace warpglass {

// Both give one result on any number of threads. A kernel without races gives the same output under both.
enum class Schedule {
  standard,
  shaken,  // warps and blocks in reverse, tiny time slices, poison in fresh registers and shared memory
};

// Asked for an address that no region holds. Gives a piece of memory, of any size, that holds it and overlaps no region
// or earlier piece; or nothing, if the address is a stray one. Called on any thread, by one at a time.
using MemorySource = std::function<std::optional<Region>(Address)>;

struct EmulationOptions {
  int threads = 1;
  std::optional<Path> trace_path;
  // False: only the trace matters. Values that cannot reach it are skipped, and the regions' content is then undefined.
  bool needs_output = true;
  ProgressCallback progress;
  Schedule schedule = Schedule::standard;
  uint64_t instruction_budget = UINT64_MAX;  // warp instructions, beyond which the kernel fails
  MemorySource memory_source;
};

struct EmulationResult {
  uint64_t warp_instructions = 0;  // without the failed iterations of spin loops
  bool blocks_interacted = false;  // the trace is valid for this GPU's residency only
  // What memory_source gave, sorted and as it was before the launch; `written` says that the kernel stored there.
  // The same pieces, as the launch left them, have joined the snapshot's regions.
  std::vector<Region> fetched;
  int restarts = 0;     // because a skipped value was wanted after all, or threads raced
  std::string printed;  // by the kernel, in the order of its blocks
};

// Leaves the snapshot's regions as the launch left them. Throws InputError for a launch that does not fit the GPU, and
// KernelError, naming block, warp and instruction, for an unknown instruction or modifier, a stray address, an endless
// loop, a spent budget or a deadlock.
EmulationResult emulate(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options = {});

}  // namespace warpglass
