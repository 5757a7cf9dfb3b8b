// Ceilings between the SMs and L2. A reading counts bytes or lines a cycle, over all SMs that take part.
#include "traffic.cuh"

namespace {

Sms one_of_each_pair(const Sms& sms) {
  Sms chosen;
  for (size_t i = 0; i < sms.size(); i += 2) chosen.push_back(sms[i]);
  return chosen;
}

void report_ceilings(const std::string& name, const Sms& sms) {
  const uint32_t window = sms.size() <= 8 ? MiB : sms.size() <= 32 ? 512 * KiB : 128 * KiB;
  report(name + ".sms", sms.size());
  report(name + ".read_bytes", 512 * warm_rate<Op::kLoad16>(sms, {16, 512, window}));
  report(name + ".read_one_sector_lines", 32 * warm_rate<Op::kLoad4>(sms, {128, 4096, window, 1, 0, 1, 64}));
  report(name + ".read_two_sector_lines", 8 * warm_rate<Op::kLoad16>(sms, {128, 1024, window, 1, 0, 4, 256}));
  report(name + ".write_bytes", 512 * warm_rate<Op::kStore16>(sms, {16, 512, window}));
  report(name + ".write_words_bytes", 128 * warm_rate<Op::kStore4>(sms, {4, 128, window}));
  report(name + ".write_one_sector_lines", 16 * warm_rate<Op::kStore16>(sms, {128, 2048, window, 1, 0, 2, 128}));
  report(name + ".write_partial_sector_lines", 32 * warm_rate<Op::kStore4>(sms, {128, 4096, window, 1, 0, 1, 64}));
}

const Probe ceilings("bandwidth", [] {
  const Sms& gpc = cluster_groups()[0];
  report_ceilings("sm", first(gpc, 1));
  report_ceilings("tpc", first(gpc, 2));
  report_ceilings("four_tpcs_one_sm_each", first(one_of_each_pair(gpc), 4));
  report_ceilings("gpc_one_sm_a_tpc", one_of_each_pair(gpc));
  report_ceilings("gpc", gpc);
  report_ceilings("partition", partition_sms(true));
  report_ceilings("chip_one_sm_a_tpc", one_of_each_pair(all_sms()));
  report_ceilings("chip", all_sms());
  Samples by_sms, by_warps;
  for (size_t sms = 1; sms <= gpc.size(); ++sms) {
    by_sms.push_back(512 * warm_rate<Op::kLoad16>(first(gpc, sms), {16, 512, 512 * KiB}));
  }
  report("gpc_read_bytes_by_sms", by_sms);
  for (const uint32_t kib : {32, 64, 256}) {
    report(label("chip_read_bytes_window_kib", kib), 512 * warm_rate<Op::kLoad16>(all_sms(), {16, 512, kib * 1024}));
  }
});

const Probe sharing("sharing", [] {
  const Sms &gpc = cluster_groups()[0], chip = all_sms();
  for (const uint32_t sharers : {2, 4, 8, 16}) {
    const Pattern pattern{16, 512, 256 * KiB, sharers};
    report(label("gpc_read_bytes_sharers", sharers), 512 * warm_rate<Op::kLoad16>(gpc, pattern));
    report(label("chip_read_bytes_sharers", sharers), 512 * warm_rate<Op::kLoad16>(chip, pattern));
  }
  for (const uint32_t ahead : {0, 4, 16, 60}) {
    const Pattern pattern{16, 512, 8 * MiB, 256, ahead * 1024};
    report(label("gpc_one_stream_bytes_ahead_kib", ahead), 512 * warm_rate<Op::kCachedLoad16>(gpc, pattern));
    report(label("chip_one_stream_bytes_ahead_kib", ahead), 512 * warm_rate<Op::kCachedLoad16>(chip, pattern));
  }
  for (const auto& [name, sms] : {std::pair{"sm", first(gpc, 1)}, {"gpc", gpc}, {"chip", chip}}) {
    const std::string scope = name;
    report(scope + "_hot_line_reads", warm_rate<Op::kLoad4>(sms, {4, 0, 128, 256, 0, 1, 64}));
    report(scope + "_hot_sector_reads", warm_rate<Op::kLoad4>(sms, {0, 0, 128, 256, 0, 1, 64}));
    report(scope + "_hot_line_writes", warm_rate<Op::kStore4>(sms, {4, 0, 128, 256, 0, 1, 64}));
    report(scope + "_hot_sector_writes", warm_rate<Op::kStore4>(sms, {0, 0, 128, 256, 0, 1, 64}));
  }
  // One partition reads 16 MiB, then the other does, once: half of its lines cross the link.
  const Pattern once{16, 512, 256 * KiB, 1, 0, 1, 16};
  const size_t side = std::min(partition_sms(true).size(), partition_sms(false).size());
  evict_l2();
  report("partition_dram_bytes", 512 * rate_once<Op::kLoad16>(first(partition_sms(true), side), once));
  report("partition_first_touch_bytes", 512 * rate_once<Op::kLoad16>(first(partition_sms(false), side), once));
  report("partition_second_touch_bytes", 512 * rate_once<Op::kLoad16>(first(partition_sms(false), side), once));
});

// What an SM keeps in flight is its rate from DRAM times the latency.
const Probe in_flight("in_flight", [] {
  const Sms sm = first(all_sms(), 1);
  for (const size_t kib : {0, 99, 163, 195, 227}) {
    const auto cold = [&](const char* name, double lines, auto rate, Pattern pattern) {
      evict_l2();
      report(label(name, kib), lines * rate(sm, pattern, 1024, kib * KiB));
    };
    cold("dram_lines_shared_kib", 4, rate_once<Op::kCachedLoad16>, {16, 512, 64 * MiB});
    cold("dram_one_sector_lines_shared_kib", 32, rate_once<Op::kCachedLoad4>, {128, 4096, 64 * MiB, 1, 0, 1, 128});
    report(label("l2_lines_shared_kib", kib),
           4 * warm_rate<Op::kCachedLoad16>(sm, {16, 512, 4 * MiB}, 1024, kib * KiB));
  }
  // Each warp has 4 KiB in flight.
  for (const int warps : {1, 2, 4, 8, 16, 32}) {
    evict_l2();
    report(label("chip_dram_bytes_warps", warps),
           512 * rate_once<Op::kCachedLoad16>(all_sms(), {16, 512, 2 * MiB, 1, 0, 1, 4096u / warps}, 32 * warps));
    report(label("sm_write_bytes_warps", warps), 512 * warm_rate<Op::kStore16>(sm, {16, 512, MiB}, 32 * warps));
  }
});

}  // namespace
