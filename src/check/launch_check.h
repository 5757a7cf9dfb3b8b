// Finds races and missing waits in one launch by happens-before. docs/check.md gives the rules.
#pragma once

#include "check/finding.h"
#include "emu/emulator.h"

namespace warpglass::check {

struct CheckOptions {
  uint64_t most_blocks = UINT64_MAX;  // the others are not checked
  uint64_t shadow_bytes = 1 << 30;    // for the history of global memory
  MemorySource memory_source;
  ProgressCallback progress;
};

// `load` gives the launch as it was before it ran, and may be called again. A kernel's fault is a finding; what the
// emulator cannot execute is thrown as a KernelError.
LaunchFindings check_launch(const std::function<Snapshot()>& load, const GpuConfig& gpu,
                            const CheckOptions& options = {});

}  // namespace warpglass::check
