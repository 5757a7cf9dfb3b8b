#include "accelsim/programs/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "accelsim/programs/cache_statistics.h"
#include "base/text.h"
#include "report/results.h"

namespace warpglass::accelsim {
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

void Statistics::report(const LaunchHeader& launch, const KernelTiming& timing) {
  ++launches_;
  cycles_ = std::max(cycles_, timing.start_cycle + profiled_cycles(timing, gpu_));
  blocks_ += launch.shape.grid.count();
  warp_instructions_ += timing.warp_instructions;
  thread_instructions_ += timing.thread_instructions;
  counters_ += timing.counters;
  counters_by_stream_[launch.stream] += timing.counters;
  print_progress(launch, timing);
  print_memory(launch.stream);
  print_speed();
  std::fflush(stdout);
}

void Statistics::print_progress(const LaunchHeader& launch, const KernelTiming& timing) const {
  const Counters& own = timing.counters;
  const uint64_t cycles = profiled_cycles(timing, gpu_);
  fmt::print("\nkernel_name = {} \nkernel_launch_uid = {} \nkernel_stream_id = {}\n", printable(launch.kernel),
             launches_, launch.stream);
  fmt::print("gpu_sim_cycle = {}\ngpu_sim_insn = {}\ngpu_ipc = {:12.4f}\n", cycles, timing.thread_instructions,
             ratio(timing.thread_instructions, cycles));
  fmt::print("gpu_tot_sim_cycle = {}\ngpu_tot_sim_insn = {}\ngpu_tot_ipc = {:12.4f}\ngpu_tot_issued_cta = {}\n",
             cycles_, thread_instructions_, ratio(thread_instructions_, cycles_), blocks_);
  fmt::print("gpu_occupancy = {:.4f}% \ngpu_tot_occupancy = {:.4f}% \n", 100 * occupancy_of(own, gpu_.sm.warps),
             100 * occupancy_of(counters_, gpu_.sm.warps));
  const uint64_t replies = own[Counter::l2_read_sectors] + own[Counter::merged_sectors] +
                           own[Counter::l2_write_sectors] + own[Counter::l2_atomic_sectors];
  fmt::print("L2_BW  = {:12.4f} GB/Sec\n", ratio(replies * kSectorBytes, cycles) * gpu_.chip.sm_clock / 1000);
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

}  // namespace warpglass::accelsim
