// The latency of a hit in L2 while the other SMs keep DRAM busy.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kHotLines = 4, kTurns = 24, kThreads = 512;

// Block 0 chases through a few lines, so often that they stay in L2. Each thread of the others keeps kLoads loads in
// flight.
template <int kLoads>
__global__ void chase_beside_streams(const uint4* data, uint32_t* out) {
  if (blockIdx.x == 0) {
    if (threadIdx.x != 0) return;
    spin(10'000);
    const uint32_t* word = reinterpret_cast<const uint32_t*>(data);
    const uint32_t start = now();
    uint32_t loads = 0;
    for (; now() - start < 30'000; ++loads) word += __ldcg(word + loads % kHotLines * 32);
    *out = word != nullptr ? (now() - start) / loads : 0;
    return;
  }
  uint32_t sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < kTurns * 16 / kLoads; ++turn) {
    const uint4* const first = data + MiB + ((size_t(turn) * gridDim.x + blockIdx.x) * kLoads) * kThreads + threadIdx.x;
    uint4 words[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i) words[i] = __ldcg(first + i * kThreads);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) sum += words[i].x ^ words[i].y ^ words[i].z ^ words[i].w;
  }
  if (sum != 0) out[1] = sum;
}

template <int kLoads>
void report_latency(int blocks) {
  const auto* const data = reinterpret_cast<const uint4*>(arena());
  for (int repeat = 0; repeat < 3; ++repeat) run(chase_beside_streams<kLoads>, {1, kThreads}, data, results());
  run(chase_beside_streams<kLoads>, {blocks, kThreads}, data, results());
  report(label("hit_beside_kib_in_flight", (blocks - 1) * kLoads * kThreads * sizeof(uint4) / KiB), read_results(1)[0]);
}

const Probe probe("loaded_l2", [] {
  report_latency<1>(1);
  report_latency<1>(sm_count());
  report_latency<2>(sm_count());
  report_latency<3>(sm_count());
  report_latency<4>(sm_count());
  report_latency<8>(sm_count());
  report_latency<16>(sm_count());
});

}  // namespace
