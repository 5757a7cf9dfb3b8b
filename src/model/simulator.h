// The cycle-level model: it runs traces and counts cycles, and computes no values.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/progress.h"
#include "gpu/occupancy.h"
#include "model/counters.h"
#include "model/observation.h"
#include "trace/trace_reader.h"

namespace warpglass {

struct SimulationOptions {
  double sample_interval_ns = 0;  // 0: no samples
  uint32_t span = 0;              // the lookahead, in cycles; 0 takes the longest that is exact
  ProgressCallback progress;
  // Sees the counts so far about every `watch_cycles`, and at the end. Returning false stops the run where it is.
  std::function<bool(uint64_t cycle, const ChipCounters&)> watch;
  uint64_t watch_cycles = 1000;
  size_t most_samples = 0;                // if not 0, an even number at which the interval doubles
  std::optional<ObserveOptions> observe;  // of each launch; Simulator allows it only for one that runs alone
};

// What happened in one interval.
struct CounterSample {
  uint64_t cycles = 0;
  Counters counters;

  bool operator==(const CounterSample&) const = default;

  template <class Archive>
  void keep(Archive& archive) {
    archive(cycles, counters);
  }
};

struct KernelTiming {
  uint64_t start_cycle = 0;  // after the start of the run
  uint64_t cycles = 0;       // without the profiler's fixed cost
  double nanoseconds = 0;
  uint64_t warp_instructions = 0;
  uint64_t thread_instructions = 0;  // lanes that passed their guard
  Occupancy occupancy;
  // The launch's own. Only Simulator::run_together gives them all to its last launch, and none to the others.
  Counters counters;
  uint64_t busiest_sm_cycles = 0;
  std::vector<CounterSample> samples;
  double sample_interval_ns = 0;
  std::shared_ptr<const Observation> observation;
  uint64_t cycles_of_faster_gpc = 0;  // beyond `cycles`: a GPC without tensor work has the full clock
  double clock_scale = 1;             // the mean clock that a chip.governor chose, over chip.sm_clock
  uint64_t late_profiler_cycles = 0;  // launch.profiler_late_overhead, where it applies
};

// Times launches by themselves, each run from time 0 on idle units. It starts with cold caches, and L2 stays as each
// run leaves it. For whole programs, see run/run.h.
class Simulator {
 public:
  // Throws InputError for an unknown policy.
  explicit Simulator(const GpuConfig& gpu, int threads = 1);
  ~Simulator();

  // Throws InputError for a launch that does not fit, and KernelError for a deadlock or an unknown instruction.
  KernelTiming run(const TraceFile& trace, const SimulationOptions& options = {});
  // Launches on different streams overlap where there is room.
  std::vector<KernelTiming> run_together(std::span<const TraceFile* const> traces,
                                         const SimulationOptions& options = {});

  // As a copy from the host leaves it: the range, or its end if it is too large, is in L2.
  void preload_l2(AddressRange range);
  void flush_l2();
  // Adds to an empty L2 the dirty lines that Nsight Compute leaves there. Only a counter sees them.
  void leave_profiler_residue();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass
