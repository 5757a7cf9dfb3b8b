// Shared memory of another block in the cluster.
#include "device.cuh"
#include "probe.h"

namespace {

enum Remote { kChase, kLoadWord, kLoadVector, kStoreVector, kReduce, kAtomicChase };
constexpr int kRemoteSteps = 256;

// The first `active` blocks of the cluster each access the next block.
template <Remote remote>
__global__ void access_neighbour(uint32_t lane_stride, uint32_t cluster, uint32_t active, uint32_t* out) {
  for (uint32_t i = threadIdx.x; i < 8192; i += blockDim.x) shared_words[i] = 0;
  uint32_t at = in_block(shared_base() + threadIdx.x * lane_stride % 32768, (blockIdx.x + 1) % cluster), sum = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    cluster_sync();
    const uint32_t start = now();
#pragma unroll 8
    for (int i = 0; i < (blockIdx.x < active ? kRemoteSteps : 0); ++i) {
      uint32_t a = 0, b, c, d;
      if (remote == kChase || remote == kLoadWord)
        asm volatile("ld.volatile.shared::cluster.u32 %0, [%1];" : "=r"(a) : "r"(at));
      if (remote == kLoadVector)
        asm volatile("ld.volatile.shared::cluster.v4.u32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                     : "r"(at));
      if (remote == kStoreVector) asm volatile("st.volatile.shared::cluster.v4.u32 [%0], {0,0,0,0};" ::"r"(at));
      if (remote == kReduce) asm volatile("red.shared::cluster.add.u32 [%0], 1;" ::"r"(at));
      if (remote == kAtomicChase) asm volatile("atom.shared::cluster.or.b32 %0, [%1], 0;" : "=r"(a) : "r"(at));
      if (remote == kChase || remote == kAtomicChase)
        at ^= a;
      else
        sum ^= a;
    }
    __syncthreads();
    out[blockIdx.x] = now() - start;
  }
  cluster_sync();
  out[64] = sum + at;
}

template <Remote remote>
double remote_cycles(int threads, uint32_t lane_stride, int cluster, int active) {
  run(access_neighbour<remote>, {cluster, threads, kWholeSm, cluster}, lane_stride, cluster, active, results());
  return largest(read_results(active)) / kRemoteSteps / ((threads + 31) / 32);
}

// Two blocks pass a word to and fro with st.async.
__global__ void pass_word(uint32_t* out) {
  const uint32_t barrier = shared_base(), other = in_block(barrier, 1 - blockIdx.x);
  init_barrier(barrier, 1);
  cluster_sync();
  const auto send = [&] {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0+16], 1, [%0];" ::"r"(other) : "memory");
  };
  const uint32_t start = now();
#pragma unroll 1
  for (int i = 0; i < kRemoteSteps; ++i) {
    arrive_expecting(barrier, 4);
    if (blockIdx.x == 0) send();
    wait(barrier, i % 2);
    if (blockIdx.x == 1) send();
  }
  out[blockIdx.x] = (now() - start) / (2 * kRemoteSteps);
  cluster_sync();
}

const Probe probe("remote_shared", [] {
  for (const int cluster : {1, 2, 8}) {
    for (const int active : {1, cluster}) {
      const std::string name = label(label("cluster", cluster) + "_active", active);
      report(name + ".load_chained", remote_cycles<kChase>(1, 4, cluster, active));
      report(name + ".atomic_chained", remote_cycles<kAtomicChase>(1, 4, cluster, active));
      report(name + ".load_words_bytes", 128 / remote_cycles<kLoadWord>(1024, 4, cluster, active));
      report(name + ".load_bytes", 512 / remote_cycles<kLoadVector>(1024, 16, cluster, active));
      report(name + ".store_bytes", 512 / remote_cycles<kStoreVector>(1024, 16, cluster, active));
      report(name + ".scattered_load_interval", remote_cycles<kLoadWord>(1024, 132, cluster, active));
      for (const uint32_t stride : {0, 4, 36, 132}) {
        report(label(name + ".reduce_interval_stride", stride), remote_cycles<kReduce>(1024, stride, cluster, active));
      }
      if (cluster == 1) break;
    }
  }
  run(pass_word, {2, 1, kWholeSm, 2}, results());
  report("async_store_to_wake", read_results(1)[0]);
});

}  // namespace
