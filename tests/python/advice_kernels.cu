// Small kernels with one fault each, which -DMENDED=1 mends. A comment names the cause at its line.
#include <cuda_pipeline.h>

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + MENDED];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int j = threadIdx.y; j < 32; j += 8) tile[j][threadIdx.x] = in[(y + j) * n + x + threadIdx.x];
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += 8)
    out[(x + j) * n + y + threadIdx.x] = tile[threadIdx.x][j];  // bank_conflicts
}

__global__ void gather(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = __ldg(&in[MENDED ? i : i * n]);  // uncoalesced_access
}

__global__ void __maxnreg__(MENDED ? 64 : 24) relax(const float* in, float* out, int n) {
  float x[32], total = 0;
  for (int k = 0; k < 32; ++k) x[k] = threadIdx.x * (k + 1.F);
#pragma unroll 1
  // clang-format off
  while (n-- > 0) for (int k = 0; k < 32; ++k) x[k] = 0.5F * x[k] + 0.25F * x[(k + 7) % 32];  // spills
  // clang-format on
  for (int k = 0; k < 32; ++k) total += x[k];
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}

__global__ void branch(const float* in, float* out, int n) {
  float x = in[threadIdx.x];
  if ((MENDED ? threadIdx.x / 128 : threadIdx.x) % 2 == 0) {  // divergence
    for (int k = 0; k < n; ++k) x = x * x + 0.1F;
  } else {
    for (int k = 0; k < n; ++k) x = x * x - 0.3F;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

// A float atomic in shared memory is a loop round a compare-and-swap.
__global__ void sum(const float* in, float* out, int n) {
  __shared__ float totals[256];
  totals[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&totals[MENDED ? threadIdx.x : 0], in[threadIdx.x]);  // contended_atomics
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = totals[threadIdx.x];
}

__global__ void stream(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float total = 0;
  constexpr int kInFlight = MENDED ? 8 : 1;
#pragma unroll kInFlight
  for (int k = 0; k < n; ++k) total += in[k * gridDim.x * blockDim.x + i];  // exposed_latency
  out[i] = total;
}

__global__ void stage(const float* in, float* out, int n) {
  constexpr int kAhead = MENDED ? 3 : 0;
  __shared__ float stages[4][256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float total = 0;
#pragma unroll 1
  for (int k = -kAhead; k < n; ++k) {
    __pipeline_memcpy_async(&stages[(k + kAhead) & 3][threadIdx.x], &in[(k + kAhead) * gridDim.x * blockDim.x + i], 4);
    __pipeline_commit();
    __pipeline_wait_prior(kAhead);  // pipeline_wait
    if (k >= 0) total += stages[k & 3][threadIdx.x];
  }
  out[i] = total;
}

__global__ void exchange(const float* in, float* out, int n) {
  __shared__ float values[2][256];
  float x = threadIdx.x;
  for (int k = 0; k < n; ++k) {
    values[k % 2][threadIdx.x] = x;
    MENDED ? __syncwarp() : __syncthreads();  // barrier_wait
    x += values[k % 2][threadIdx.x ^ 1];
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__global__ void fill(const float* in, float* out, int n) {
  __shared__ float table[4096];
  constexpr int kProducers = MENDED ? 256 : 32;
  if (threadIdx.x < kProducers) {
#pragma unroll 1
    for (int k = threadIdx.x; k < n; k += kProducers) table[k] = __expf(-0.01F * k);  // slow_producer
  }
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = table[threadIdx.x];
}

__global__ void scale(const float* in, float* out, int n) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}
