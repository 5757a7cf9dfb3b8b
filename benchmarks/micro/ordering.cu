// Whether loads that hit in L1 wait behind an earlier miss of the same warp.
#include "device.cuh"
#include "probe.h"

namespace {

enum class Before { kNothing, kLoad, kAsyncCopy };
constexpr int kTurns = 200, kHits = 8;

template <Before before>
__global__ void hits_after(const char* zeros, uint32_t* out) {
  uint32_t offset = 0;
  const uint32_t start = now();
#pragma unroll 1
  for (int turn = 1; turn <= kTurns; ++turn) {
    const char* const cold = zeros + turn * 8 * KiB;
    uint32_t missed = 0;
    if (before == Before::kLoad) asm volatile("ld.global.u32 %0, [%1];" : "=r"(missed) : "l"(cold));
    if (before == Before::kAsyncCopy)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_base()), "l"(cold));
    // Or the compiler moves the miss down to its use, after the hits.
    asm volatile("bar.sync 0;" ::: "memory");
#pragma unroll
    for (int i = 0; i < kHits; ++i) asm volatile("ld.global.u32 %0, [%1];" : "=r"(offset) : "l"(zeros + offset));
    offset += missed;
  }
  out[0] = now() - start + offset;
}

template <Before before>
double turn_cycles() {
  evict_l2();
  run(hits_after<before>, {1, 1, KiB}, arena(), results());
  return read_results(1)[0] / kTurns;
}

const Probe probe("ordering", [] {
  report("eight_hits", turn_cycles<Before::kNothing>());
  report("eight_hits_after_a_miss", turn_cycles<Before::kLoad>());
  report("eight_hits_after_a_copy", turn_cycles<Before::kAsyncCopy>());
});

}  // namespace
