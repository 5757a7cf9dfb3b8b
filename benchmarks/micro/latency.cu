// One thread times single accesses: L2 near and far, DRAM, and address translation.
#include "device.cuh"
#include "probe.h"
#include "topology.h"

namespace {

enum Access { kThroughL1, kFromL2, kAtomic, kStore };

// `count` accesses in runs of `run`, `step` bytes apart; the runs start `stride` bytes apart.
struct Walk {
  uint32_t count, stride, run = 1, step = 0, passes = 1;
};

template <Access access>
__global__ void time_accesses(char* base, Walk walk, uint32_t sm, uint32_t* out) {
  if (sm_id() != sm) return spin(4000);
  spin(6000);
  for (uint32_t pass = 0; pass < walk.passes; ++pass) {
#pragma unroll 1
    for (uint32_t i = 0; i < walk.count; ++i) {
      char* address = base + size_t(i / walk.run) * walk.stride + i % walk.run * walk.step;
      const uint32_t slot = shared_base() + 4 * i;
      uint32_t value = 0;
      store_shared(slot, uint32_t(uintptr_t(address)) ^ uint32_t(uintptr_t(address) >> 32));
      const uint32_t start = now();
      if (access == kThroughL1) asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
      if (access == kFromL2) asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
      if (access == kAtomic) asm volatile("atom.global.exch.b32 %0, [%1], 0;" : "=r"(value) : "l"(address) : "memory");
      if (access == kStore)
        asm volatile("st.global.v4.u32 [%0], {0,0,0,0}; st.global.v4.u32 [%0+16], {0,0,0,0};" ::"l"(address));
      store_shared(slot, value);
      store_shared(slot, now() - start);
    }
  }
  for (uint32_t i = 0; i < walk.count; ++i) out[i] = shared_words[i];
}

template <Access access>
Samples latencies(int sm, Walk walk) {
  run(time_accesses<access>, {sm_count(), 1, kWholeSm}, arena(), walk, sm, results());
  return read_results(walk.count);
}

const Probe levels("latency", [] {
  const int here = partition_sms(true).at(0), neighbour = partition_sms(true).back(), far = partition_sms(false).at(0);
  const Walk scattered{1024, 4096 + 256};
  // The same code on an L1 hit shows what the timing itself costs.
  report("l1_hit", median(latencies<kThroughL1>(here, {32, 128, 1, 0, 2})));
  evict_l2();
  report("dram", percentiles(latencies<kThroughL1>(here, scattered)));
  report("l2_repeated", percentiles(latencies<kThroughL1>(here, scattered)));
  report("l2_repeated_strong", percentiles(latencies<kFromL2>(here, scattered)));
  report("l2_first_same_partition", percentiles(latencies<kThroughL1>(neighbour, scattered)));
  report("l2_first_other_partition", percentiles(latencies<kThroughL1>(far, scattered)));
  report("l2_second_other_partition", percentiles(latencies<kThroughL1>(far, scattered)));
  report("atomic", percentiles(latencies<kAtomic>(here, scattered)));
  report("l2_after_own_atomic", percentiles(latencies<kThroughL1>(here, scattered)));
  evict_l2();
  latencies<kStore>(here, scattered);
  report("l2_after_own_store", percentiles(latencies<kThroughL1>(here, scattered)));
  report("l2_after_other_partition_store", percentiles(latencies<kThroughL1>(far, scattered)));
  latencies<kStore>(here, scattered);
  report("l2_copy_after_other_partition_store", percentiles(latencies<kThroughL1>(far, scattered)));
  evict_l2();
  report("dram_by_sector", latencies<kThroughL1>(here, {48, 32}));
  evict_l2();
  report("dram_by_line", latencies<kThroughL1>(here, {96, 128}));
  report("l2_by_line", latencies<kFromL2>(here, {96, 128, 1, 0, 3}));
  report("atomic_by_kib", latencies<kAtomic>(here, {96, 1024, 1, 0, 2}));
  Samples by_sm;
  for (int sm = 0; sm < sm_count(); ++sm) by_sm.push_back(int(mean(latencies<kFromL2>(sm, {128, 4352, 1, 0, 2}))));
  report("l2_repeated_by_sm", by_sm);
  for (const uint32_t pages : {8, 32, 128, 480}) {
    report(label("l2_over_pages", pages), mean(latencies<kFromL2>(here, {pages, 2 * MiB + 4352, 1, 0, 3})));
  }
});

// Three lines of each page in turn: only the first needs a translation.
const Probe pages("translation", [] {
  for (const uint32_t stride : {2 * MiB, 32 * MiB}) {
    const Walk walk{stride == 2 * MiB ? 144u : 72u, stride, 3, 1024};
    const std::string name = label("first_touches_mib", stride / MiB);
    evict_l2();
    run_profiled(name, time_accesses<kThroughL1>, {sm_count(), 1, kWholeSm}, arena(), walk, 0, results());
    report(name, read_results(walk.count));
  }
  // The same regions again, from an SM that has translated them and from one of another GPC.
  for (const auto& [name, sm] :
       {std::pair("later_touches", 0), {"later_touches_elsewhere", cluster_groups()[0].back()}}) {
    evict_l2();
    run_profiled(name, time_accesses<kThroughL1>, {sm_count(), 1, kWholeSm}, arena(), Walk{72, 32 * MiB, 3, 1024}, sm,
                 results());
    report(name, read_results(72));
  }
});

// How much longer a read from DRAM takes than the same read does at its quickest.
const Probe refresh("refresh", [] {
  constexpr int kPasses = 5;
  constexpr double kNoise = 40;
  const Walk scattered{1024, 4096 + 256};
  std::vector<Samples> passes;
  for (int pass = 0; pass < kPasses; ++pass) {
    evict_l2();
    passes.push_back(latencies<kThroughL1>(0, scattered));
  }
  Samples delays;
  for (size_t line = 0; line < scattered.count; ++line) {
    double quickest = passes[0][line];
    for (const Samples& pass : passes) quickest = std::min(quickest, pass[line]);
    for (const Samples& pass : passes) {
      if (pass[line] > quickest + kNoise) delays.push_back(pass[line] - quickest);
    }
  }
  report("delayed_share", 1.0 * delays.size() / kPasses / scattered.count);
  report("delays", percentiles(delays));
});

}  // namespace
