#include "report/results.h"

#include <algorithm>

#include "report/stalls.h"
#include "report/unit_kinds.h"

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
  std::vector<Share> shares;
  for (const UnitKind& kind : unit_kinds(gpu)) {
    const double busy = ratio(timing.counters[kind.busy], 1.0 * timing.cycles * kind.count);
    shares.push_back({kind.name, std::min(1.0, busy), kind.title});
  }
  return largest_first(std::move(shares));
}

std::vector<Share> stall_shares(const std::map<std::string, double>& counters) {
  std::vector<Share> shares;
  double cycles = 0;
  for (const auto& [name, value] : counters) {
    if (!name.starts_with(kStallPrefix)) continue;
    shares.push_back({name.substr(kStallPrefix.size(), name.find('.') - kStallPrefix.size()), value});
    cycles += value;
  }
  for (Share& share : shares) share.fraction = ratio(share.fraction, cycles);
  return largest_first(std::move(shares));
}

std::vector<Share> stall_shares(const Counters& counters) {
  std::map<std::string, double> named = {
      {fmt::format("{}selected.sum", kStallPrefix), counters[Counter::instructions]}};
  for (const CounterInfo& info : kCounterTable) named.emplace(info.name, counters[info.counter]);
  return stall_shares(named);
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
