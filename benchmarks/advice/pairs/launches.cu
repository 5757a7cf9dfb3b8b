// Faults of the grid and of the way that kernels are launched.
#include "pair.h"

namespace {

template <int kSteps>
__global__ void iterate(const float* __restrict__ in, float* __restrict__ out, int n) {
#pragma unroll 1
  for (int i = thread_index(); i < n; i += thread_count()) {
    float x = in[i];
#pragma unroll
    for (int step = 0; step < kSteps; ++step) x = 0.5F * x * x + 0.3F;
    out[i] = x;
  }
}

template <int kSteps>
Job iterate_on(int blocks, int threads, int values) {
  float *in = inputs(values), *out = zeros(values);
  return {[=](cudaStream_t stream) { iterate<kSteps><<<blocks, threads, 0, stream>>>(in, out, values); }, out,
          static_cast<size_t>(values)};
}

Job sixteen_blocks(bool mended) { return iterate_on<32>(mended ? 4 * kSms : 16, 512, 1 << 19); }

// An SM holds two such blocks, so 280 of them leave 16 for a second wave.
Job ragged_wave(bool mended) { return iterate_on<40>(mended ? 2 * kSms : 280, 1024, 280 * 4096); }

Job short_launches(bool mended) {
  constexpr int kValues = kSms * 256;
  float *a = inputs(kValues), *b = zeros(kValues);
  return {[=](cudaStream_t stream) {
            for (int turn = 0; turn < 12; ++turn) {
              iterate<4><<<kSms, 256, 0, stream>>>(a, b, kValues);
              iterate<4><<<kSms, 256, 0, stream>>>(b, a, kValues);
            }
          },
          a, kValues, mended};
}

const bool added = add_pair({"sixteen_blocks", "small_grid", sixteen_blocks}) &&
                   add_pair({"ragged_wave", "last_wave", ragged_wave}) &&
                   add_pair({"short_launches", "launch_gaps", short_launches});

}  // namespace
