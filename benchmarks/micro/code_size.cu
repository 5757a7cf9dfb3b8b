// Warm loops of growing size, which show each cache of code and the rate at which it refills.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kInstructionsPerKib = 64;

template <int kib>
__global__ void long_loop(uint32_t* out) {
  const float seed = __uint_as_float(now());
  float x[4] = {seed, seed + 1, seed + 2, seed + 3};
  uint32_t cycles = 0;
#pragma unroll 1
  for (int pass = 0; pass < 3; ++pass) {
    const uint32_t start = now();
#pragma unroll
    for (int i = 0; i < kib; ++i) {
#pragma unroll
      for (int j = 0; j < kInstructionsPerKib; ++j) asm volatile("add.f32 %0, %0, 0f3f800001;" : "+f"(x[j % 4]));
    }
    cycles = now() - start;
  }
  out[blockIdx.x] = x[0] + x[1] + x[2] + x[3] == 12345 ? 0 : cycles;
}

template <int... sizes>
void report_loops() {
  const auto report_loop = [](int kib, auto kernel) {
    for (const int blocks : {1, sm_count()}) {
      run(kernel, {blocks, 32}, results());
      report(label(blocks == 1 ? "sm_line_kib" : "chip_line_kib", kib), largest(read_results(blocks)) / (8 * kib));
    }
  };
  (report_loop(sizes, long_loop<sizes>), ...);
}

const Probe probe("code_size", report_loops<28, 40, 120, 160>);

}  // namespace
