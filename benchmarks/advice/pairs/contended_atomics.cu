#include "pair.h"

namespace {

constexpr int kBins = 256;

__global__ void count_in_global(const float* in, unsigned* bins, int n) {
  for (int i = thread_index(); i < n; i += thread_count())
    atomicAdd(&bins[static_cast<int>(in[i] * kBins)], 1);  // fault: histogram
}

__global__ void count_in_shared(const float* in, unsigned* bins, int n) {
  __shared__ unsigned own[kBins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += thread_count()) atomicAdd(&own[static_cast<int>(in[i] * kBins)], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

Job histogram(bool mended) {
  constexpr int kValues = 1 << 19;
  float *in = inputs(kValues), *bins = zeros(kBins);
  const auto kernel = mended ? count_in_shared : count_in_global;
  return {[=](cudaStream_t stream) {
            kernel<<<2 * kSms, kBins, 0, stream>>>(in, reinterpret_cast<unsigned*>(bins), kValues);
          },
          bins, kBins};
}

__global__ void dot_by_thread(const float* a, const float* b, float* total) {
  const int i = thread_index();
  atomicAdd(total, a[i] * b[i]);  // fault: dot_product
}

__global__ void dot_by_block(const float* a, const float* b, float* total) {
  __shared__ float sums[32];
  const int i = thread_index();
  sums[threadIdx.x / 32] = warp_sum(a[i] * b[i]);
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const float sum = warp_sum(sums[threadIdx.x]);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

Job dot_product(bool mended) {
  float *a = inputs(kSms * 1024), *b = inputs(kSms * 1024), *total = zeros(1);
  const auto kernel = mended ? dot_by_block : dot_by_thread;
  return {[=](cudaStream_t stream) { kernel<<<kSms, 1024, 0, stream>>>(a, b, total); }, total, 1};
}

// Most items fall in the first class. The twin gives each lane a copy of the totals.
template <int kCopies>
__global__ void total_by_class(const float* in, float* out, int n) {
  __shared__ int totals[8 * kCopies];
  if (threadIdx.x < 8 * kCopies) totals[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += thread_count()) {
    const float x = in[i], square = x * x;
    const int kind = static_cast<int>(8 * square * square), weight = static_cast<int>(100 * x);
    atomicAdd(&totals[kind * kCopies + threadIdx.x % kCopies], weight);  // fault: skewed_classes
  }
  __syncthreads();
  if (threadIdx.x < 8 * kCopies) out[blockIdx.x * 256 + threadIdx.x] = totals[threadIdx.x];
}

Job skewed_classes(bool mended) {
  constexpr int kBlocks = 8 * kSms, kValues = 8 * 256 * kBlocks;
  float *in = inputs(kValues), *out = zeros(256 * kBlocks);
  const auto kernel = mended ? total_by_class<32> : total_by_class<1>;
  return {[=](cudaStream_t stream) { kernel<<<kBlocks, 256, 0, stream>>>(in, out, kValues); }, out, 256 * kBlocks};
}

const bool added = add_pair({"histogram", "contended_atomics", histogram}) &&
                   add_pair({"dot_product", "contended_atomics", dot_product}) &&
                   add_pair({"skewed_classes", "contended_atomics", skewed_classes});

}  // namespace
