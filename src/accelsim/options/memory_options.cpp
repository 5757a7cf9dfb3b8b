#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "accelsim/options/mapper.h"
#include "accelsim/options/packed_values.h"
#include "base/units.h"

namespace warpglass::accelsim {
namespace {

constexpr double kMostWays = 64;

const char* replacement_of(const CacheString& cache) { return cache.is_fifo ? "fifo" : "lru"; }

// Shared memory may take any of the listed sizes if the cache is adaptive; else it has one size, beside a fixed L1.
void map_l1_capacity(const Mapper& m, const std::optional<CacheString>& cache) {
  const Option* const adaptive = m.options.take("-gpgpu_adaptive_cache_config");
  const bool is_adaptive = adaptive != nullptr ? adaptive->flag() : !cache;
  std::vector<double> sizes((*m.gpu.l1.carveouts).begin(), (*m.gpu.l1.carveouts).end());
  const Option* source = is_adaptive ? m.options.take("-gpgpu_shmem_option") : adaptive;
  if (is_adaptive && source != nullptr) sizes = source->counts(1, SIZE_MAX);
  std::sort(sizes.begin(), sizes.end());
  if (const Option* total = m.options.take("-gpgpu_shmem_size")) {
    const double most = std::ceil(total->count() / 1024);
    sizes.erase(std::lower_bound(sizes.begin(), sizes.end(), most), sizes.end());
    sizes.push_back(most);
    m.set(*total, "l1.reserved_shared", 0);
    source = total;
  }
  const Option* const shape = m.options.take("-gpgpu_cache:dl1");
  if (!is_adaptive) sizes = {sizes.back()};
  if (source == nullptr && !is_adaptive) source = shape;
  if (source != nullptr) m.set(*source, "l1.carveouts", fmt::format("{}", fmt::join(sizes, ",")));
  if (is_adaptive) {
    m.copy("-gpgpu_unified_l1d_size", "l1.size");
  } else if (cache) {
    m.set(*shape, "l1.size", std::max(8.0, sizes.back() + std::ceil(cache->kibibytes)));
  }
}

void map_l1(const Mapper& m) {
  if (const Option* option = m.options.take("-gpgpu_gmem_skip_L1D"))
    m.set(*option, "l1.caches_global", option->flag() ? "false" : "true");
  std::optional<CacheString> cache;
  if (const Option* option = m.options.take("-gpgpu_cache:dl1")) {
    cache = parse_cache_string(*option);
    if (cache) {
      m.set(*option, "l1.ways", std::min(cache->ways, kMostWays));
      m.set(*option, "l1.replacement", replacement_of(*cache));
      m.set(*option, "l1.reads_in_flight", cache->miss_entries);
    } else {
      m.set(*option, "l1.caches_global", "false");
    }
  }
  map_l1_capacity(m, cache);
  m.copy_cycles("-gpgpu_l1_latency", "l1.hit_latency");
  m.copy_cycles("-gpgpu_smem_latency", "l1.shared_latency");
  m.copy("-gpgpu_shmem_num_banks", "l1.shared_banks");
  m.copy("-gpgpu_l1_banks", "l1.tags_per_cycle");
  m.accept("-gpgpu_flush_l1_cache", "1");
}

void map_l2(const Mapper& m) {
  double slice_mebibytes = m.gpu.l2.size / m.gpu.l2.slices;
  const Option* source = nullptr;
  if (Option* option = m.options.take("-gpgpu_cache:dl2")) {
    const std::optional<CacheString> cache = parse_cache_string(*option);
    option->honoured = cache.has_value();
    if (cache) {
      source = option;
      slice_mebibytes = cache->kibibytes / 1024;
      m.set(*option, "l2.ways", std::min(cache->ways, kMostWays));
      m.set(*option, "l2.replacement", replacement_of(*cache));
      m.set(*option, "l2.slice_bandwidth", cache->port_bytes);
      m.set(*option, "l2.slice_write_bandwidth", cache->port_bytes);
      m.set(*option, "l2.partitions", 1);
    }
  }
  if (const Option* channels = m.options.take("-gpgpu_n_mem")) {
    source = channels;
    m.set(*channels, "l2.slices", channels->count() * m.number_or("-gpgpu_n_sub_partition_per_mchannel", 2));
  }
  if (source != nullptr) m.set(*source, "l2.size", slice_mebibytes * m.gpu.l2.slices);
  m.copy("-gpgpu_n_chiplet_partition", "l2.partitions");
  if (const Option* option = m.options.take("-gpgpu_memory_partition_indexing")) {
    m.set(*option, "l2.hash", option->integer() == 0 ? "modulo" : "polynomial_modulo");
    m.set(*option, "l2.paired_pieces", "false");
  }
  m.copy_flag("-l2_ideal", "l2.perfect");
  if (m.is_on("-gpgpu_perfect_mem")) m.copy_flag("-gpgpu_perfect_mem", "l2.perfect");
}

void map_crossbar(const Mapper& m) {
  const double l2_cycles_per_cycle = m.gpu.l2.clock / m.gpu.chip.sm_clock;
  // One delay there is a round trip here: two links each way, and the slice.
  if (const Option* option = m.options.take("-gpgpu_l2_rop_latency")) {
    m.set_cycles(*option, "crossbar.sm_latency", option->count() / 5);
    m.set_cycles(*option, "crossbar.l2_latency", option->count() / 5);
    const double in_slice = option->count() - 2 * (m.gpu.crossbar.sm_latency + m.gpu.crossbar.l2_latency);
    m.set_cycles(*option, "l2.latency", in_slice * l2_cycles_per_cycle);
  }
  if (const Option* option = m.options.take("-inter_chiplet_queue_latency"))
    m.set_cycles(*option, "l2.far_latency", option->count() * l2_cycles_per_cycle);
  // A port moves one flit a clock. Unless their size is given, one holds a sector and its 8-byte header.
  const Option* const clocks = m.options.take("-gpgpu_clock_domains");
  const Option* const flit = m.options.take("-icnt_flit_size");
  if (const Option* source = flit != nullptr ? flit : clocks) {
    const double flits = flit != nullptr ? std::ceil((kSectorBytes + 8.0) / flit->integer(1)) : 1;
    const double speed = clocks != nullptr ? clocks->numbers(':', 4, 4)[1] / m.gpu.chip.sm_clock : 1;
    m.set(*source, "crossbar.sm_read_bandwidth", kSectorBytes / flits * speed);
    m.set(*source, "crossbar.sm_write_bandwidth", kSectorBytes / flits * speed);
  }
  if (const Option* option = m.options.take("-gpgpu_lrc_enabled"))
    m.set(*option, "crossbar.coalescer_merges",
          option->flag() ? std::min(8.0, m.number_or("-gpgpu_lrc_max_merged", 32)) : 1);
  m.copy("-gpgpu_lrc_max_entries", "crossbar.coalescer_entries");
}

// Our bus makes two transfers a clock. The simple model moves one burst a clock.
void map_dram_bus(const Mapper& m, bool is_simple) {
  const Option* const channels = m.options.take("-gpgpu_n_mem");
  if (channels == nullptr) return;
  const double transfers =
      is_simple ? m.number_or("-gpgpu_dram_burst_length", 2) * m.number_or("-gpgpu_simple_dram_clock_multiplier", 1)
                : m.number_or("-dram_data_command_freq_ratio", 2);
  const double bytes = m.number_or("-gpgpu_dram_buswidth", 16) * m.number_or("-gpgpu_n_mem_per_ctrlr", 1);
  m.set(*channels, "dram.channels", channels->count());
  m.set(*channels, "dram.bus_width", channels->count() * bytes * 8 * transfers / 2);
}

void map_dram_timing(const Mapper& m, bool is_simple) {
  constexpr std::pair<const char*, const char*> kTimes[] = {{"RCD", "dram.activate"},
                                                            {"RP", "dram.precharge"},
                                                            {"RC", "dram.row_cycle"},
                                                            {"RRD", "dram.activate_interval"},
                                                            {"CDLR", "dram.turnaround"}};
  const Option* const source = m.options.take(is_simple ? "-gpgpu_simple_dram_model" : "-gpgpu_dram_timing_opt");
  std::map<std::string, double> timing;
  if (source != nullptr) {
    if (!is_simple) timing = parse_dram_timing(*source);
    for (const auto& [name, key] : kTimes) {
      if (is_simple || timing.contains(name)) m.set(*source, key, timing[name] * 1000 / m.gpu.dram.clock);
    }
    if (timing.contains("nbk")) m.set(*source, "dram.banks", timing["nbk"]);
    // Accel-Sim's DRAM loses time to nothing else.
    m.set(*source, "dram.refresh", 0);
    m.set(*source, "dram.activate_overhead", 0);
    m.set(*source, "dram.efficiency", 1);
  }
  if (const Option* option = m.options.take("-dram_latency"))
    m.set(*option, "dram.latency", 1000 * (option->count() / m.gpu.chip.sm_clock + timing["CL"] / m.gpu.dram.clock));
}

void map_dram(const Mapper& m) {
  const bool is_simple = m.is_on("-gpgpu_simple_dram_model");
  map_dram_bus(m, is_simple);
  map_dram_timing(m, is_simple);
  if (const Option* option = m.options.take("-gpgpu_dram_scheduler"))
    m.set(*option, "dram.scheduler", option->flag() ? "row_hit_first" : "in_order");
  // 0 stands for a queue without limit.
  if (const Option* option = m.options.take("-gpgpu_frfcfs_dram_sched_queue_size"))
    m.set(*option, "dram.queue", option->integer() == 0 ? 256 : std::min(256.0, option->count()));
  if (const Option* option = m.options.take("-gpgpu_mem_addr_mapping")) {
    const AddressMap map = parse_address_map(*option);
    if (map.interleave_bytes) m.set(*option, "l2.interleave", *map.interleave_bytes);
    m.set(*option, "dram.row_bytes", map.row_bytes);
  }
}

}  // namespace

void map_memory(const Mapper& mapper) {
  map_l1(mapper);
  map_l2(mapper);
  map_crossbar(mapper);
  map_dram(mapper);
}

}  // namespace warpglass::accelsim
