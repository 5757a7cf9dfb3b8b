#pragma once

#include <cstdint>
#include <string>

namespace cupti_profiler {

struct TrackedProcess {
  uint32_t pid = 0;  // 0 is the calling process
  std::string alias;
};

// Whether the processes that tracked ones start are tracked too.
struct ProcessDiscovery {
  bool enabled = false;
  bool directChildrenOnly = false;
  uint64_t scanIntervalMs = 100;
};

}  // namespace cupti_profiler
