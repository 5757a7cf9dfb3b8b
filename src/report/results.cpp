#include "report/results.h"

#include <algorithm>

namespace warpglass {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::vector<Share> largest_first(std::vector<Share> shares) {
  std::stable_sort(shares.begin(), shares.end(),
                   [](const Share& a, const Share& b) { return a.fraction > b.fraction; });
  return shares;
}

}  // namespace

std::vector<Share> unit_utilisation(const KernelTiming& timing, const GpuConfig& gpu) {
  struct UnitKind {
    const char* name;
    const char* title;
    Counter busy;
    int count;
  };
  const int sms = gpu.chip.sms;
  const int sub_cores = sms * kSubCores;
  const int gpcs = place_sms(gpu).back().gpc + 1;
  const UnitKind kinds[] = {
      {"issue", "instruction issue", Counter::instructions, sub_cores},
      {"fp32", "FP32 pipes", Counter::busy_fp32, sub_cores},
      {"multiply", "integer multipliers", Counter::busy_multiply, sub_cores},
      {"alu", "integer and logic pipes", Counter::busy_alu, sub_cores},
      {"half", "16-bit pipes", Counter::busy_half, sub_cores},
      {"fp64", "FP64 pipes", Counter::busy_fp64, sub_cores},
      {"special", "special-function pipes", Counter::busy_special, sub_cores},
      {"uniform", "uniform pipes", Counter::busy_uniform, sub_cores},
      {"branch", "branch units", Counter::busy_branch, sub_cores},
      {"tensor", "tensor cores", Counter::busy_tensor, sub_cores},
      {"l1", "L1 and shared memory", Counter::busy_l1, sms},
      {"sm_read_port", "SM read ports", Counter::busy_sm_read_port, sms},
      {"sm_write_port", "SM write ports", Counter::busy_sm_write_port, sms},
      {"gpc_read_port", "GPC read ports", Counter::busy_gpc_read_port, gpcs},
      {"gpc_write_port", "GPC write ports", Counter::busy_gpc_write_port, gpcs},
      {"l2", "L2 slices", Counter::busy_l2, gpu.l2.slices},
      {"l2_atomic", "L2 atomic units", Counter::busy_l2_atomic, gpu.l2.slices},
      {"far_link", "link between partitions", Counter::busy_far_link, gpu.l2.slices},
      {"dram", "DRAM", Counter::busy_dram, gpu.dram.channels},
  };
  std::vector<Share> shares;
  for (const UnitKind& kind : kinds) {
    const double busy = ratio(timing.counters[kind.busy], 1.0 * timing.cycles * kind.count);
    shares.push_back({kind.name, std::min(1.0, busy), kind.title});
  }
  return largest_first(std::move(shares));
}

std::vector<Share> stall_shares(const Counters& counters) {
  constexpr std::string_view kPrefix = "smsp__warps_issue_stalled_";
  std::vector<Share> shares = {{"selected", static_cast<double>(counters[Counter::instructions])}};
  double cycles = shares[0].fraction;
  for (const CounterInfo& info : kCounterTable) {
    if (!info.name.starts_with(kPrefix)) continue;
    shares.push_back({std::string(info.name.substr(kPrefix.size(), info.name.find('.') - kPrefix.size())),
                      static_cast<double>(counters[info.counter])});
    cycles += shares.back().fraction;
  }
  for (Share& share : shares) share.fraction = ratio(share.fraction, cycles);
  return largest_first(std::move(shares));
}

double achieved_occupancy(const KernelTiming& timing, const GpuConfig& gpu) {
  return ratio(timing.counters[Counter::warps_active], 1.0 * timing.counters[Counter::sm_active] * gpu.sm.warps);
}

double dram_bytes_per_ns(const KernelTiming& timing) {
  return ratio(
      1.0 * (timing.counters[Counter::dram_read_sectors] + timing.counters[Counter::dram_write_sectors]) * kSectorBytes,
      timing.nanoseconds);
}

}  // namespace warpglass
