#pragma once

#include "run/advice/experiment.h"
#include "run/run.h"

namespace warpglass::advice {

// A launch that stands for all that are like it, with what it takes to time it again as it was.
struct Specimen {
  std::unique_ptr<TraceFile> trace;
  std::unique_ptr<WarmState> caches;  // at its start; none under RunOptions::cold
  KernelTiming timing;                // in the run
  std::optional<Route> route;         // from the node before it, during which its code was preloaded
  bool ran_alone = false;             // on idle units, so that timing it again would change nothing
};

struct Examination {
  const Specimen* specimen;
  KernelAdvice* advice;
};

// Fills in the advice of each. Returns how many experiments could not be timed, since the changed trace deadlocks or
// does not fit the GPU. The results do not depend on the threads.
size_t examine(std::span<const Examination> kernels, const GpuConfig& gpu, const RunOptions& options);

}  // namespace warpglass::advice
