#pragma once

#include <atomic>
#include <memory>

#include "base/progress.h"
#include "gpu/gpu_config.h"
#include "run/inputs.h"
#include "trace/trace_reader.h"

namespace warpglass {

// Gives the trace of a launch. A snapshot's is kept in the user's cache, so that a second GPU pays only for timing.
// Any number of threads and processes may share the folder.
class TraceCache {
 public:
  // The folder is WARPGLASS_CACHE_DIR, or warpglass/ in the user's cache folder; if neither can be written, nothing is
  // kept. The least recently used traces go once it passes WARPGLASS_CACHE_MB (default 4096).
  TraceCache();

  // Throws KernelError if the launch cannot be emulated.
  std::unique_ptr<TraceFile> trace_of(const LaunchInput& input, const GpuConfig& gpu, int threads,
                                      const ProgressCallback& progress) const;

  // Removes the launch's trace from the cache. False if it was not there.
  bool forget(const LaunchInput& input, const GpuConfig& gpu) const;

  // A trace could not be written there, so no more are kept.
  bool is_full() const { return is_full_; }

 private:
  std::optional<Path> cached_path(const LaunchInput& input, const GpuConfig& gpu) const;
  Path scratch_file() const;

  TemporaryFolder scratch_;
  std::optional<Path> folder_;
  uint64_t most_bytes_;
  mutable std::atomic<bool> is_full_ = false;
};

// Whether a trace holds for this GPU; one in which blocks met through memory holds for one residency only.
bool suits(const TraceInfo& trace, const GpuConfig& gpu);

}  // namespace warpglass
