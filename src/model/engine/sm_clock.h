#pragma once

#include <vector>

#include "model/machine.h"

namespace warpglass {

// In MHz, with the tensor cores busy for this share of the time. The drop follows the work that they do in it.
double clock_under_tensor_load(const GpuConfig& gpu, double busy_share);

// The SM clock, in whose cycles the model counts time. It drops while the tensor cores work; L2, DRAM and PCIe keep
// their own clocks, so their costs in cycles change with it.
class SmClock {
 public:
  // Starts at the full rate.
  explicit SmClock(Machine& machine);

  // It changes only at multiples of this.
  Cycle step() const { return step_; }
  // Call at each such time, with the chip's tensor cycles so far.
  void follow_load(Cycle now, uint64_t tensor_cycles);

  // A governor's clock, as a share of chip.sm_clock.
  void scale(Cycle now, double share);

  double nanoseconds_at(Cycle cycle) const;
  double mean_scale(Cycle start, Cycle end) const;

  void keep(StateArchive& archive);

 private:
  struct Change {
    Cycle cycle;
    double nanoseconds;
    double mhz;
    double scale = 1;
    double summed_scale = 0;  // over the cycles before
  };

  const Change& change_before(Cycle cycle) const;
  double summed_scale_at(Cycle cycle) const;

  Machine& machine_;
  const Cycle step_;
  std::vector<Change> changes_;
  double unscaled_mhz_;
  uint64_t tensor_cycles_ = 0;
  Cycle tensor_used_at_ = 0;
};

}  // namespace warpglass
