// What holds up the load/store pipeline besides its own accesses, and the order in which warps enter it.
#include "loop.cuh"

namespace {

constexpr int kWarps = 16;

DEVICE void load_twice(Chain& c) {
  for (const uint32_t offset : {0, 512}) {
    uint4 words;
    asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(c.word + offset)
                 : "memory");
    c.other += words.x ^ words.y ^ words.z ^ words.w;
  }
}

// Barrier 0 is the loop's own.
template <int threads>
DEVICE void sync_group() {
  asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / threads), "n"(threads) : "memory");
}

DEVICE void store_with_conflicts_sync_and_compute(Chain& c) {
  store_shared(shared_base() + threadIdx.x % 8 * 128, c.other);
  __syncthreads();
  for (int i = 0; i < 24; ++i) asm volatile("shf.l.wrap.b32 %0, %0, %0, 3;" : "+r"(c.word));
}

// Warp 0 times dependent shared loads. The warps of the other sub-cores store more than the SM's port can send.
__global__ void __launch_bounds__(32 * kWarps) load_beside_stores(uint4* target, uint32_t* out) {
  constexpr int kStores = 256, kWarmingLoads = 32, kTimedLoads = 32;
  if (threadIdx.x / 32 % 4 != 0) {
#pragma unroll 4
    for (int store = 0; store < kStores; ++store) __stcg(target + store % 64 * blockDim.x + threadIdx.x, uint4{});
  } else if (threadIdx.x < 32) {
    uint32_t address = shared_base(), start = 0;
    store_shared(address, address);
#pragma unroll 1
    for (int load = 0; load < kWarmingLoads + kTimedLoads; ++load) {
      if (load == kWarmingLoads) start = now();
      address = load_shared(address);
    }
    out[0] = (now() - start) / kTimedLoads;
    out[1] = address;
  }
}

void measure() {
  const auto report_turn = [](const std::string& name, auto step) {
    report(name, step_cycles<2>(kWarps, step) / kWarps);
  };
  report_turn("loads_alone", STEP(load_twice(c)));
  report_turn("loads_and_barrier_of_64", STEP(load_twice(c); sync_group<64>()));
  report_turn("loads_and_barrier_of_128", STEP(load_twice(c); sync_group<128>()));
  report_turn("loads_and_fence", STEP(load_twice(c); asm volatile("fence.acq_rel.cta;" ::: "memory")));
  report_turn("loads_and_proxy_fence", STEP(load_twice(c); asm volatile("fence.proxy.async.shared::cta;" ::
                                                                            : "memory")));
  report("barrier_after_conflicts", step_cycles(8, STEP(store_with_conflicts_sync_and_compute(c))));
  report("finish_order", step_cycles_by_warp<2>(kWarps, STEP(load_twice(c))));
  for (int pass = 0; pass < 2; ++pass)
    run(load_beside_stores, {1, 32 * kWarps, KiB}, reinterpret_cast<uint4*>(arena()), results());
  report("load_beside_stores", read_results(1)[0]);
}

const Probe probe("load_store_queue", measure);

}  // namespace
