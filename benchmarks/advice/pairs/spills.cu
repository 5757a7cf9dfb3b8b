#include "pair.h"

namespace {

constexpr int kOscillators = 40;

__device__ __forceinline__ void relax(const float* in, float* out, int steps) {
  float state[kOscillators];
  const float seed = in[thread_index()];
#pragma unroll
  for (int k = 0; k < kOscillators; ++k) state[k] = seed * (k + 1);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int k = 0; k < kOscillators; ++k)
      state[k] = 0.5F * state[k] + 0.25F * state[(k + 7) % kOscillators];  // fault: register_cap
  }
  float sum = 0;
#pragma unroll
  for (int k = 0; k < kOscillators; ++k) sum += state[k];
  out[thread_index()] = sum;
}

__global__ void __launch_bounds__(256, 8) relax_capped(const float* in, float* out, int steps) {
  relax(in, out, steps);
}
__global__ void __launch_bounds__(256, 4) relax_free(const float* in, float* out, int steps) { relax(in, out, steps); }

Job register_cap(bool mended) {
  constexpr int kBlocks = 4 * kSms;
  float *in = inputs(kBlocks * 256), *out = zeros(kBlocks * 256);
  const auto kernel = mended ? relax_free : relax_capped;
  return {[=](cudaStream_t stream) { kernel<<<kBlocks, 256, 0, stream>>>(in, out, 8); }, out, kBlocks * 256};
}

// A loop whose bound is not known to the compiler puts the array in local memory.
template <bool kUnrolls>
__global__ void softmax(const float* in, float* out, int given_classes) {
  const int classes = kUnrolls ? 16 : given_classes, i = thread_index(), n = thread_count();
  float scores[16], sum = 0;
  for (int k = 0; k < classes; ++k) sum += scores[k] = __expf(in[k * n + i]);  // fault: indexed_array
  const float scale = 1 / sum;
  for (int k = 0; k < classes; ++k) out[k * n + i] = scores[k] * scale;  // fault: indexed_array
}

Job indexed_array(bool mended) {
  constexpr int kBlocks = 6 * kSms, kValues = 16 * 256 * kBlocks;
  float *in = inputs(kValues), *out = zeros(kValues);
  const auto kernel = mended ? softmax<true> : softmax<false>;
  return {[=](cudaStream_t stream) { kernel<<<kBlocks, 256, 0, stream>>>(in, out, 16); }, out, kValues};
}

const bool added =
    add_pair({"register_cap", "spills", register_cap}) && add_pair({"indexed_array", "spills", indexed_array});

}  // namespace
