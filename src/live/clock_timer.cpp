#include "live/clock_timer.h"

#include "emu/analysis/clock_use.h"
#include "live/trial.h"

namespace warpglass::live {

emu::TimedClock ClockTimer::time(LiveGpu& gpu, const KernelCall& call) {
  const TemporaryFolder folder;
  const TraceFile trace(trace_trial(gpu, call, folder.path(), gpu.settings().threads));
  const KernelTiming timing = simulator_.run(trace, {.observe = ObserveOptions{.notes_clock_reads = true}});
  const std::vector<uint32_t> steering = emu::steering_clock_reads(trace.info().program);
  emu::TimedClock clock;
  for (const auto& [block, warp, offset, cycle] : timing.observation->clock_reads) {
    if (std::ranges::count(steering, offset) == 0) clock[{block, warp, offset}].push_back(earlier_cycles_ + cycle);
  }
  earlier_cycles_ += timing.cycles;
  return clock;
}

}  // namespace warpglass::live
