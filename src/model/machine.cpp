#include "model/machine.h"

#include "model/engine/sm_clock.h"

namespace warpglass {
namespace {

template <class Policy>
Policy policy_named_by(const Param<std::string>& parameter) {
  return find_policy<Policy>(parameter.key(), parameter);
}

int lines_shift(int bytes) { return std::countr_zero(bytes / kLineBytes); }

Cycle whole_cycles(double cycles) { return std::max(1L, std::lround(cycles)); }

}  // namespace

UncoreCosts::UncoreCosts(const GpuConfig& gpu, double sm_mhz) {
  const double l2_cycle = sm_mhz / gpu.l2.clock;
  const auto per_sector = [&](double bytes_per_cycle) { return ticks_in(l2_cycle * kSectorBytes / bytes_per_cycle); };
  gpc_request = ticks_in(l2_cycle / gpu.crossbar.gpc_request_rate);
  gpc_read_sector = per_sector(gpu.crossbar.gpc_read_bandwidth);
  gpc_write_sector = per_sector(gpu.crossbar.gpc_write_bandwidth);
  slice_access = ticks_in(l2_cycle);
  slice_sector = per_sector(gpu.l2.slice_bandwidth);
  slice_write_sector = per_sector(gpu.l2.slice_write_bandwidth);
  far_sector = per_sector(gpu.l2.far_bandwidth * gpu.l2.partitions / gpu.l2.slices);
  far_request = static_cast<Ticks>(static_cast<double>(far_sector) * gpu.l2.far_request_cost);
  far_least_write = static_cast<Ticks>(static_cast<double>(far_sector) * gpu.l2.far_least_write);
  atomic_pass = ticks_in(l2_cycle * gpu.l2.atomic_interval);
  coalescer_window = whole_cycles(l2_cycle * gpu.crossbar.coalescer_window);
  l2_latency = whole_cycles(l2_cycle * gpu.l2.latency);
  far_latency = whole_cycles(l2_cycle * gpu.l2.far_latency);

  const DramConfig& dram = gpu.dram;
  const auto from_ns = [&](double ns) { return ticks_in(ns * sm_mhz / 1000); };
  const double channel_bytes_per_ns = dram.peak_bytes_per_ns() / dram.channels * dram.efficiency;
  dram_sector = from_ns(kSectorBytes / channel_bytes_per_ns);
  activate = from_ns(dram.activate);
  precharge = from_ns(dram.precharge);
  row_cycle = from_ns(dram.row_cycle);
  activate_interval = from_ns(dram.activate_interval);
  activate_overhead = from_ns(dram.activate_overhead);
  turnaround = from_ns(dram.turnaround);
  refresh_interval = from_ns(dram.refresh_interval);
  refresh = from_ns(dram.refresh);
  dram_latency = whole_cycles(dram.latency * sm_mhz / 1000 / 2);
}

Machine::Machine(const GpuConfig& config)
    : gpu(config),
      sm_places(place_sms(gpu)),
      sms(gpu.chip.sms),
      gpcs(sm_places.back().gpc + 1),
      partitions(gpu.l2.partitions),
      slices(gpu.l2.slices),
      slices_per_partition(slices / partitions),
      channels(gpu.dram.channels),
      warp_scheduler(policy_named_by<WarpScheduler>(gpu.sm.warp_scheduler)),
      l1_replacement(policy_named_by<Replacement>(gpu.l1.replacement)),
      l2_replacement(policy_named_by<Replacement>(gpu.l2.replacement)),
      hash(policy_named_by<AddressHash>(gpu.l2.hash)),
      dram_scheduler(policy_named_by<DramScheduler>(gpu.dram.scheduler)),
      costs(gpu, gpu.chip.sm_clock),
      pair_bit_(gpu.l2.paired_pieces ? gpu.l2.interleave / kLineBytes : 0),
      sm_mhz_(gpu.chip.sm_clock),
      partition_shift_(lines_shift(gpu.l2.partition_interleave)),
      slice_shift_(lines_shift(gpu.l2.interleave) + (gpu.l2.paired_pieces ? 1 : 0)),
      row_shift_(lines_shift(gpu.dram.row_bytes)) {
  const UncoreCosts at_lowest_clock(gpu, clock_under_tensor_load(gpu, 1));
  span_ = std::min({*gpu.crossbar.sm_latency, *gpu.crossbar.l2_latency, *gpu.launch.link_latency,
                    static_cast<int>(at_lowest_clock.far_latency), static_cast<int>(at_lowest_clock.dram_latency)});
}

void Machine::set_sm_clock(double mhz) {
  if (mhz == sm_mhz_) return;
  sm_mhz_ = mhz;
  costs = UncoreCosts(gpu, mhz);
}

}  // namespace warpglass
