#pragma once

#include "profiler/command/launch_gate.h"
#include "profiler/gpu/gpu_probe.h"

namespace warpglass::profiler {

// Samples faster than CUPTI can decode, and still misses no kernel: a launch asks for a burst, launches may go during
// its first half, and their kernels have the second half to finish.
class BurstDriver {
 public:
  BurstDriver(Path launches_folder, std::vector<GpuProbe*> probes);

  // Ends the last burst, and says how many kernels ran partly outside one.
  void finish();

 private:
  struct Burst {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  void take_burst();

  Path folder_;
  std::vector<GpuProbe*> probes_;
  uint64_t burst_ns_ = UINT64_MAX;
  std::vector<Burst> bursts_;
  std::optional<LaunchGate> gate_;
  Ticker ticker_;
};

}  // namespace warpglass::profiler
