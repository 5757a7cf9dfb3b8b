#include "model/machine.h"

#include "model/engine/sm_clock.h"
#include "model/hosting/choices.h"
#include "model/hosting/governor_policy.h"

namespace warpglass {
namespace {

constexpr AddressHash kNoAnswer = {[](uint64_t /*index*/, uint32_t /*targets*/) { return UINT32_MAX; }};

// Under a policy object, a cache still ranks its lines by last use, to choose among the dirty ones.
Replacement ranking_for(const GpuConfig& gpu, const Param<std::string>& choice) {
  return stateless_policy(gpu, choice, find_policy<Replacement>(choice.key(), "lru"));
}

int lines_shift(int bytes) { return std::countr_zero(bytes / kLineBytes); }

Cycle whole_cycles(double cycles) { return std::max(1L, std::lround(cycles)); }

Cycle shortest_link(const GpuConfig& gpu, double sm_mhz) {
  const UncoreCosts costs(gpu, sm_mhz);
  return std::min({*gpu.crossbar.sm_latency, *gpu.crossbar.l2_latency, *gpu.launch.link_latency,
                   static_cast<int>(costs.far_latency), static_cast<int>(costs.dram_latency)});
}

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
  far_request = scaled(far_sector, gpu.l2.far_request_cost);
  far_least_write = scaled(far_sector, gpu.l2.far_least_write);
  atomic_pass = ticks_in(l2_cycle * gpu.l2.atomic_interval.l2_cycles());
  coalescer_window = whole_cycles(l2_cycle * gpu.crossbar.coalescer_window.l2_cycles());
  coalescer_partial_window = whole_cycles(l2_cycle * gpu.crossbar.coalescer_partial_window.l2_cycles());
  coalescer_backlog = whole_cycles(l2_cycle * gpu.crossbar.coalescer_backlog.l2_cycles());
  l2_latency = whole_cycles(l2_cycle * gpu.l2.latency.l2_cycles());
  far_latency = whole_cycles(l2_cycle * gpu.l2.far_latency.l2_cycles());

  const DramConfig& dram = gpu.dram;
  const auto from_ns = [&](double ns) { return ticks_in(ns * sm_mhz / 1000); };
  const double channel_bytes_per_ns = dram.peak_bytes_per_ns() / dram.channels * dram.efficiency;
  dram_sector = from_ns(kSectorBytes / channel_bytes_per_ns);
  activate = from_ns(dram.activate.nanoseconds());
  precharge = from_ns(dram.precharge.nanoseconds());
  row_cycle = from_ns(dram.row_cycle.nanoseconds());
  activate_interval = from_ns(dram.activate_interval.nanoseconds());
  activate_overhead = from_ns(dram.activate_overhead.nanoseconds());
  turnaround = from_ns(dram.turnaround.nanoseconds());
  refresh_interval = from_ns(dram.refresh_interval.nanoseconds());
  refresh = from_ns(dram.refresh.nanoseconds());
  dram_latency = whole_cycles(dram.latency.nanoseconds() * sm_mhz / 1000 / 2);
}

Machine::Machine(const GpuConfig& config)
    : gpu(with_known_policies(config)),
      sm_places(place_sms(gpu)),
      sms(gpu.chip.sms),
      gpcs(sm_places.back().gpc + 1),
      partitions(gpu.l2.partitions),
      slices(gpu.l2.slices),
      slices_per_partition(slices / partitions),
      channels(gpu.dram.channels),
      warp_scheduler(stateless_policy(gpu, gpu.sm.warp_scheduler, WarpScheduler{.greedy = true})),
      l1_replacement(ranking_for(gpu, gpu.l1.replacement)),
      l2_replacement(ranking_for(gpu, gpu.l2.replacement)),
      hash(stateless_policy(gpu, gpu.l2.hash, kNoAnswer)),
      dram_scheduler(stateless_policy(gpu, gpu.dram.scheduler, DramScheduler{})),
      has_policy_objects(chooses_policy_objects(gpu)),
      costs(gpu, gpu.chip.sm_clock),
      hash_object_(host_policy<policy::AddressHash>(gpu, gpu.l2.hash, site_in(gpu, policy::Unit::chip), nullptr)),
      pair_bit_(gpu.l2.paired_pieces ? gpu.l2.interleave / kLineBytes : 0),
      sm_mhz_(gpu.chip.sm_clock),
      partition_shift_(lines_shift(gpu.l2.partition_interleave)),
      slice_shift_(lines_shift(gpu.l2.interleave) + (gpu.l2.paired_pieces ? 1 : 0)),
      row_shift_(lines_shift(gpu.dram.row_bytes)) {
  const double loaded_mhz = clock_under_tensor_load(gpu, 1);
  longest_window_ = lookahead_ = shortest_link(gpu, loaded_mhz);
  if (!names_object(gpu, gpu.chip.governor)) return;
  longest_window_ = shortest_link(gpu, loaded_mhz * GovernorPolicy(gpu).lowest_mhz() / sm_mhz_);
  while (lookahead_ % longest_window_ != 0) --longest_window_;
}

int Machine::spread_by_object(HashTarget target, uint64_t index, uint32_t targets, uint32_t chosen) const {
  if (hash_object_) {
    chosen = static_cast<const Hosted<policy::AddressHash>&>(*hash_object_)
                 .call(&policy::AddressHash::spread, static_cast<policy::AddressHash::Target>(target), index, targets);
  }
  if (chosen >= targets) refuse_policy(gpu, gpu.l2.hash, fmt::format("chose target {} of {}", chosen, targets));
  return static_cast<int>(chosen);
}

void Machine::set_sm_clock(double mhz) {
  if (mhz == sm_mhz_) return;
  sm_mhz_ = mhz;
  costs = UncoreCosts(gpu, mhz);
}

}  // namespace warpglass
