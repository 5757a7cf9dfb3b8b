#pragma once

#include "emu/machine/timed_clock.h"
#include "live/module.h"
#include "model/simulator.h"

namespace warpglass::live {

class LiveGpu;

// Times each launch before it runs, so that its clock() can give the model's cycles. L2 lasts from launch to launch.
class ClockTimer {
 public:
  ClockTimer(const GpuConfig& gpu, int threads) : simulator_(gpu, threads) {}

  // It leaves out readings that steer the kernel, so that the launch takes the path that was timed.
  emu::TimedClock time(LiveGpu& gpu, const KernelCall& call);

 private:
  Simulator simulator_;
  uint64_t earlier_cycles_ = 0;
};

}  // namespace warpglass::live
