// What arriving data costs the load/store pipeline: shared loads keep it busy, beside loads and copies that miss in L1.
#include "device.cuh"
#include "probe.h"

namespace {

enum class Miss { kNone, kLoad, kAsyncCopy, kCachedAsyncCopy };
constexpr int kThreads = 1024, kTurns = 64, kSharedLoads = 8;
constexpr uint32_t kWindow = 1 * MiB, kRing = 4 * kThreads * 16;

template <Miss miss>
__global__ void __launch_bounds__(kThreads) beside_shared_loads(const char* zeros, int lanes_a_line, uint32_t* out) {
  const uint32_t own = threadIdx.x / lanes_a_line * 128 + threadIdx.x % lanes_a_line * 16;
  uint32_t sum = 0, cycles = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const uint32_t start = now();
#pragma unroll 1
    for (int turn = 0; turn < kTurns; ++turn) {
      const char* const source = zeros + (own + turn * kThreads / lanes_a_line * 128) % kWindow;
      const uint32_t target = shared_base() + (turn * kThreads + threadIdx.x) * 16 % kRing;
      uint4 data = {};
      if (miss == Miss::kLoad) data = __ldcg(reinterpret_cast<const uint4*>(source));
      if (miss == Miss::kAsyncCopy)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source));
      if (miss == Miss::kCachedAsyncCopy)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source));
#pragma unroll
      for (int i = 0; i < kSharedLoads; ++i) {
        uint4 words;
        asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "r"(shared_base() + kRing + threadIdx.x % 32 * 16));
        sum += words.x ^ words.y ^ words.z ^ words.w;
      }
      asm volatile("cp.async.commit_group; cp.async.wait_group 3;");
      sum += data.x ^ data.y ^ data.z ^ data.w;
    }
    __syncthreads();
    cycles = now() - start;
  }
  out[0] = cycles;
  out[1] = sum;
}

template <Miss miss>
double warp_turn_cycles(int lanes_a_line) {
  run(beside_shared_loads<miss>, {1, kThreads, kRing + KiB}, arena(), lanes_a_line, results());
  return read_results(1)[0] / (kTurns * kThreads / 32);
}

const Probe probe("fills", [] {
  report("shared_loads_alone", warp_turn_cycles<Miss::kNone>(8));
  for (const int lines : {4, 8, 32}) {
    report(label("load_lines", lines), warp_turn_cycles<Miss::kLoad>(32 / lines));
    report(label("copy_lines", lines), warp_turn_cycles<Miss::kAsyncCopy>(32 / lines));
    report(label("cached_copy_lines", lines), warp_turn_cycles<Miss::kCachedAsyncCopy>(32 / lines));
  }
});

}  // namespace
