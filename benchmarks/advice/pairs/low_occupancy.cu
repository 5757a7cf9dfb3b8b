#include "pair.h"

namespace {

__global__ void blur(const float* in, float* out) {
  extern __shared__ float row[];
  const int t = threadIdx.x;
  row[t] = in[thread_index()];
  __syncthreads();
  out[thread_index()] = row[max(t - 1, 0)] + 2 * row[t] + row[min(t + 1, blockDim.x - 1)];
}

// The faulty launch asks for the buffer of the widest row that the program might meet.
Job oversized_buffer(bool mended) {
  constexpr int kValues = 1 << 21, kWidestRow = 96 << 10;
  float *in = inputs(kValues), *out = zeros(kValues);
  check(cudaFuncSetAttribute(blur, cudaFuncAttributeMaxDynamicSharedMemorySize, kWidestRow));
  return {[=](cudaStream_t stream) { blur<<<kValues / 512, 512, mended ? 2048 : kWidestRow, stream>>>(in, out); }, out,
          kValues};
}

// A path that this launch does not take sets the registers. The twin is compiled without it.
template <bool kMayRefine>
__global__ void look_up(const int* indices, const float* table, float* out, int refinements) {
  float x = table[indices[thread_index()]];
  if (kMayRefine && refinements != 0) {
    float terms[100];
#pragma unroll
    for (int k = 0; k < 100; ++k) terms[k] = table[k] * x;
    for (int turn = 0; turn < refinements; ++turn) {
#pragma unroll
      for (float& term : terms) x = term = term * x + 1;
    }
  }
  out[thread_index()] = x;
}

Job unused_path(bool mended) {
  constexpr int kValues = 1 << 20;
  std::vector<int> reversed(kValues);
  for (int i = 0; i < kValues; ++i) reversed[i] = kValues - 1 - i;
  const int* indices = upload(reversed);
  float *table = inputs(kValues), *out = zeros(kValues);
  const auto kernel = mended ? look_up<false> : look_up<true>;
  return {[=](cudaStream_t stream) { kernel<<<kValues / 512, 512, 0, stream>>>(indices, table, out, 0); }, out,
          kValues};
}

__global__ void scale(const float* in, float* out) { out[thread_index()] = 3 * in[thread_index()]; }

Job one_warp_blocks(bool mended) {
  constexpr int kValues = 1 << 20;
  float *in = inputs(kValues), *out = zeros(kValues);
  const int threads = mended ? 256 : 32;
  return {[=](cudaStream_t stream) { scale<<<kValues / threads, threads, 0, stream>>>(in, out); }, out, kValues};
}

const bool added = add_pair({"oversized_buffer", "low_occupancy", oversized_buffer}) &&
                   add_pair({"unused_path", "low_occupancy", unused_path}) &&
                   add_pair({"one_warp_blocks", "low_occupancy", one_warp_blocks});

}  // namespace
