#include "pair.h"

namespace {

// Each warp smooths a ring of its own, so the block need not meet.
template <bool kWholeBlock>
__global__ void smooth_rings(const float* in, float* out, int steps) {
  __shared__ float rings[2][1024];
  const int next = threadIdx.x / 32 * 32 + (threadIdx.x + 1) % 32;
  float x = in[thread_index()];
  for (int step = 0; step < steps; ++step) {
    rings[step % 2][threadIdx.x] = x;
    kWholeBlock ? __syncthreads() : __syncwarp();  // fault: needless_barrier
    x = 0.5F * (x + rings[step % 2][next]);
  }
  out[thread_index()] = x;
}

Job needless_barrier(bool mended) {
  float *in = inputs(kSms * 1024), *out = zeros(kSms * 1024);
  const auto kernel = mended ? smooth_rings<false> : smooth_rings<true>;
  return {[=](cudaStream_t stream) { kernel<<<kSms, 1024, 0, stream>>>(in, out, 96); }, out, kSms * 1024};
}

// The first `producers` threads fill a table that all then read.
__global__ void apply_tables(const float* in, float* out, int steps, int producers) {
  __shared__ float table[1024];
  float x = in[thread_index()];
  for (int step = 0; step < steps; ++step) {
    if (threadIdx.x < producers) {
#pragma unroll 1
      for (int k = threadIdx.x; k < 1024; k += producers)             // fault: one_warp_fills
        table[k] = __expf(-0.001F * k) * __cosf(0.01F * (k + step));  // fault: one_warp_fills
    }
    __syncthreads();
    x = 0.5F * x + table[(threadIdx.x + step) % 1024] + 1;
    __syncthreads();
  }
  out[thread_index()] = x;
}

Job one_warp_fills(bool mended) {
  float *in = inputs(kSms * 256), *out = zeros(kSms * 256);
  return {[=](cudaStream_t stream) { apply_tables<<<kSms, 256, 0, stream>>>(in, out, 12, mended ? 256 : 32); }, out,
          kSms * 256};
}

const bool added = add_pair({"needless_barrier", "barrier_wait", needless_barrier}) &&
                   add_pair({"one_warp_fills", "slow_producer", one_warp_fills});

}  // namespace
