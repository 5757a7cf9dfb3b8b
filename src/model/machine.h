#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "gpu/occupancy.h"
#include "model/engine/message.h"
#include "model/policy.h"

namespace warpglass {

class PolicyHost;

// What the parts outside the SMs cost in SM time. It changes with the SM clock.
struct UncoreCosts {
  UncoreCosts(const GpuConfig& gpu, double sm_mhz);

  Ticks gpc_request, gpc_read_sector, gpc_write_sector;
  Ticks slice_access, slice_sector, slice_write_sector, far_sector, far_request, far_least_write, atomic_pass;
  Cycle l2_latency, far_latency, coalescer_window, coalescer_partial_window, coalescer_backlog;
  Ticks dram_sector, activate, precharge, row_cycle, activate_interval, activate_overhead, turnaround, refresh_interval,
      refresh;
  Cycle dram_latency;
};

// A GPU file worked out for the model: who is where, which address lives where, and what things cost.
// Units only read it; the clock changes between windows.
class Machine {
 public:
  // Throws InputError for an unknown policy.
  explicit Machine(const GpuConfig& config);

  void set_sm_clock(double mhz);
  double sm_mhz() const { return sm_mhz_; }
  Cycle cycles_in(double nanoseconds) const { return std::llround(nanoseconds * sm_mhz_ / 1000); }

  // The shortest time that any message takes.
  Cycle lookahead() const { return lookahead_; }
  Cycle span() const { return lookahead_; }  // its name in version 0.1
  // A divisor of that, which no message undercuts at a governor's lowest clock either.
  Cycle longest_window() const { return longest_window_; }

  // An SM's id is its number.
  UnitId gpc_unit(int gpc) const { return sms + gpc; }
  UnitId slice_unit(int slice) const { return sms + gpcs + slice; }
  UnitId channel_unit(int channel) const { return sms + gpcs + slices + channel; }
  UnitId block_scheduler() const { return channel_unit(channels); }
  UnitId spin_wait_monitor() const { return block_scheduler() + 1; }
  UnitId store_board() const { return spin_wait_monitor(); }  // its name in version 0.1
  UnitId host_link() const { return spin_wait_monitor() + 1; }
  bool is_slice(UnitId unit) const { return unit >= slice_unit(0) && unit < channel_unit(0); }

  // In turn, so that a grid that fills only some GPCs has all of L2.
  int partition_of_gpc(int gpc) const { return gpc % partitions; }
  int partition_of_slice(int slice) const { return slice / slices_per_partition; }

  // A line has its home in one partition, and the same place in each.
  int home_partition(LineAddress line) const {
    return spread(HashTarget::partition, number_of(line) >> partition_shift_, partitions);
  }
  int slice_for(LineAddress line, int partition) const { return slice_for(line, partition, home_partition(line)); }
  // This and index_in_slice() are quicker for a caller that knows the line's `home`.
  int slice_for(LineAddress line, int partition, int home) const {
    const int place = spread(HashTarget::slice, paired(among_its_home(line)) >> slice_shift_, slices_per_partition) +
                      home * (slices_per_partition / partitions);
    return partition * slices_per_partition + (place < slices_per_partition ? place : place - slices_per_partition);
  }
  // Numbers the lines of one slice densely.
  uint64_t index_in_slice(LineAddress line) const { return index_in_slice(line, home_partition(line)); }
  uint64_t index_in_slice(LineAddress line, int home) const {
    const uint64_t own = paired(among_its_home(line));
    const uint64_t piece = (own >> slice_shift_) / slices_per_partition * partitions + home;
    return piece << slice_shift_ | own % (1U << slice_shift_);
  }
  uint32_t most_dirty_ways() const { return std::max(1L, std::lround(gpu.l2.dirty_limit * gpu.l2.ways)); }
  int home_slice(LineAddress line) const { return slice_for(line, home_partition(line)); }
  uint64_t row_of(LineAddress line) const { return number_of(line) >> row_shift_; }
  int channel_for(LineAddress line) const { return spread(HashTarget::channel, row_of(line), channels); }

  const GpuConfig gpu;
  const std::vector<SmPlace> sm_places;
  const int sms, gpcs, partitions, slices, slices_per_partition, channels;
  // Where a parameter names a policy object, its unit asks that, and these only stand in.
  const WarpScheduler warp_scheduler;
  const Replacement l1_replacement, l2_replacement;
  const AddressHash hash;
  const DramScheduler dram_scheduler;
  const bool has_policy_objects;
  UncoreCosts costs;

 private:
  enum class HashTarget : uint8_t { partition, slice, channel };

  // The stand-in for a policy object gives no valid answer, so one test covers both.
  int spread(HashTarget target, uint64_t index, uint32_t targets) const {
    const uint32_t chosen = hash.spread(index, targets);
    if (chosen < targets) [[likely]]
      return static_cast<int>(chosen);
    return spread_by_object(target, index, targets, chosen);
  }
  [[gnu::cold]] int spread_by_object(HashTarget target, uint64_t index, uint32_t targets, uint32_t chosen) const;

  // Numbers the lines of one home partition densely, so that each slice is home to an even share.
  uint64_t among_its_home(LineAddress line) const {
    const uint64_t number = number_of(line);
    return (number >> partition_shift_) / partitions << partition_shift_ | number % (1U << partition_shift_);
  }

  // Swaps the two low bits of the piece's number, which makes neighbours of a pair.
  uint64_t paired(uint64_t index) const {
    const uint64_t differ = (index ^ index >> 1) & pair_bit_;
    return index ^ differ * 3;
  }

  std::shared_ptr<const PolicyHost> hash_object_;
  uint64_t pair_bit_;
  double sm_mhz_;
  Cycle lookahead_, longest_window_;
  int partition_shift_, slice_shift_, row_shift_;
};

}  // namespace warpglass
