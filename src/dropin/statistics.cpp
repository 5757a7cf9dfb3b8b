#include "dropin/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "dropin/cache_statistics.h"

namespace warpglass::dropin {
namespace {

double ratio(uint64_t part, uint64_t whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void print_cache_totals(const char* prefix, const CacheStatistics& cache) {
  const uint64_t accesses = cache[0].total + cache[1].total;
  const uint64_t misses = accesses - cache[0].hits - cache[1].hits;
  fmt::print("{0}_total_cache_accesses = {1}\n{0}_total_cache_misses = {2}\n{0}_total_cache_miss_rate = {3:.4f}\n",
             prefix, accesses, misses, ratio(misses, accesses));
}

void print_breakdown(const char* name, const CacheStatistics& cache) {
  for (const AccessStatistics& access : cache) {
    const std::pair<const char*, uint64_t> statuses[] = {{"HIT", access.hits},
                                                         {"MISS", access.misses()},
                                                         {"SECTOR_MISS", access.pending_hits},
                                                         {"MSHR_HIT", access.pending_hits},
                                                         {"TOTAL_ACCESS", access.total}};
    for (const auto& [status, sectors] : statuses)
      fmt::print("\t{}[{}][{}] = {}\n", name, access.type, status, sectors);
  }
}

}  // namespace

double Statistics::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

// Overlapping launches are reported as they end. They share the hardware, so its counters all go to the last.
void Statistics::report(const std::vector<LaunchHeader>& launches, const std::vector<KernelTiming>& timings) {
  const auto end_of = [&](size_t index) {
    return gpu_.launch.profiler_overhead + timings[index].start_cycle + timings[index].cycles;
  };
  std::vector<size_t> order(launches.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return end_of(a) < end_of(b); });
  const uint64_t start = cycles_;
  const Counters& shared = timings.back().counters;
  for (const size_t index : order) {
    const LaunchHeader& launch = launches[index];
    ++launches_;
    cycles_ = start + end_of(index);
    blocks_ += launch.shape.grid.count();
    warp_instructions_ += timings[index].warp_instructions;
    thread_instructions_ += timings[index].thread_instructions;
    if (index == order.back()) {
      counters_ += shared;
      counters_by_stream_[launch.stream] += shared;
    }
    print_progress(launch, timings[index], shared, end_of(order.back()));
    print_memory(launch.stream);
    print_speed();
  }
  std::fflush(stdout);
}

void Statistics::print_progress(const LaunchHeader& launch, const KernelTiming& timing, const Counters& shared,
                                uint64_t shared_cycles) const {
  const uint64_t cycles = gpu_.launch.profiler_overhead + timing.cycles;
  fmt::print("\nkernel_name = {} \nkernel_launch_uid = {} \nkernel_stream_id = {}\n", printable(launch.kernel),
             launches_, launch.stream);
  fmt::print("gpu_sim_cycle = {}\ngpu_sim_insn = {}\ngpu_ipc = {:12.4f}\n", cycles, timing.thread_instructions,
             ratio(timing.thread_instructions, cycles));
  fmt::print("gpu_tot_sim_cycle = {}\ngpu_tot_sim_insn = {}\ngpu_tot_ipc = {:12.4f}\ngpu_tot_issued_cta = {}\n",
             cycles_, thread_instructions_, ratio(thread_instructions_, cycles_), blocks_);
  fmt::print("gpu_occupancy = {:.4f}% \ngpu_tot_occupancy = {:.4f}% \n", 100 * occupancy_of(shared, gpu_.sm.warps),
             100 * occupancy_of(counters_, gpu_.sm.warps));
  const uint64_t replies = shared[Counter::l2_read_sectors] + shared[Counter::merged_sectors] +
                           shared[Counter::l2_write_sectors] + shared[Counter::l2_atomic_sectors];
  fmt::print("L2_BW  = {:12.4f} GB/Sec\n", ratio(replies * kSectorBytes, shared_cycles) * gpu_.chip.sm_clock / 1000);
}

void Statistics::print_memory(uint64_t stream) {
  print_cache_totals("\tL1D", l1_statistics(counters_));
  print_breakdown("Total_core_cache_stats_breakdown", l1_statistics(counters_by_stream_[stream]));
  fmt::print("gpgpu_n_tot_w_icount = {}\ngpgpu_n_shmem_bkconflict = {}\ngpgpu_n_l1cache_bkconflict = {}\n",
             warp_instructions_, counters_[Counter::shared_conflicts], counters_[Counter::l1_conflicts]);
  fmt::print("total dram reads = {}\ntotal dram writes = {}\n", counters_[Counter::dram_read_sectors],
             counters_[Counter::dram_write_sectors]);
  print_cache_totals("L2", l2_statistics(counters_));
  print_breakdown("L2_cache_stats_breakdown", l2_statistics(counters_by_stream_[stream]));
}

void Statistics::print_speed() const {
  const double elapsed = elapsed_seconds();
  const long seconds = std::max(1L, std::lround(elapsed));
  const double cycle_rate = static_cast<double>(std::max<uint64_t>(cycles_, 1)) / elapsed;
  fmt::print("gpgpu_simulation_time = {} days, {} hrs, {} min, {} sec ({} sec)\n", seconds / 86400, seconds / 3600 % 24,
             seconds / 60 % 60, seconds % 60, seconds);
  fmt::print("gpgpu_simulation_rate = {:.0f} (inst/sec)\ngpgpu_simulation_rate = {:.0f} (cycle/sec)\n",
             static_cast<double>(thread_instructions_) / elapsed, cycle_rate);
  fmt::print("gpgpu_silicon_slowdown = {:.0f}x\n", gpu_.chip.sm_clock * 1e6 / cycle_rate);
}

}  // namespace warpglass::dropin
