#include "report/derived_counters.h"

#include <cmath>

#include "report/nsight.h"

namespace warpglass {

std::span<const DerivedCounter> derived_counters() {
  static constexpr DerivedCounter kAll[] = {
      {"gpc__cycles_elapsed.max", "cycles", "of the launch, with Nsight Compute's fixed cost", profiled_cycles},
      {"gpu__time_duration.sum", "ns", "the same as a time",
       [](const KernelTiming& timing, const GpuConfig& gpu) -> uint64_t {
         return std::llround(profiled_nanoseconds(timing, gpu));
       }},
      {"sm__cycles_active.max", "cycles", "with a warp on the busiest SM",
       [](const KernelTiming& timing, const GpuConfig&) { return timing.busiest_sm_cycles; }},
      {"sm__cycles_active.avg", "cycles", "the same for the average SM",
       [](const KernelTiming& timing, const GpuConfig& gpu) {
         return timing.counters[Counter::sm_active] / *gpu.chip.sms;
       }},
      {"launch__shared_mem_config_size", "bytes", "of each SM's L1 that is shared memory",
       [](const KernelTiming& timing, const GpuConfig&) -> uint64_t { return timing.occupancy.carveout_bytes; }},
      {"smsp__warps_issue_stalled_selected.sum", "warp cycles", "issuing",
       [](const KernelTiming& timing, const GpuConfig&) { return timing.counters[Counter::instructions]; }}};
  return kAll;
}

}  // namespace warpglass
