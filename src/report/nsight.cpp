#include "report/nsight.h"

#include "model/device.h"

namespace warpglass {

void leave_profiler_residue(TimedDevice& device, const GpuConfig& gpu) {
  device.plant_dirty_lines(gpu.launch.profiler_residue);
}

uint64_t profiled_cycles(const KernelTiming& timing, const GpuConfig& gpu) {
  return timing.cycles + timing.cycles_of_faster_gpc + *gpu.launch.profiler_overhead + timing.late_profiler_cycles;
}

double profiled_nanoseconds(const KernelTiming& timing, const GpuConfig& gpu) {
  return timing.nanoseconds +
         (*gpu.launch.profiler_overhead + timing.late_profiler_cycles) * 1000.0 / gpu.chip.sm_clock;
}

Counters profiled_counters(const KernelTiming& timing) {
  Counters profiled = timing.counters;
  profiled[Counter::dram_write_sectors] += profiled[Counter::profiler_write_sectors];
  return profiled;
}

}  // namespace warpglass
