#include <cuda_pipeline.h>

#include <cuda/ptx>

#include "pair.h"

namespace {

constexpr int kThreads = 256, kTile = 4 * kThreads, kTiles = 32;

// An exponential average over a block's tiles, each read back to front.
__device__ float fold(float level, const float4* tile) {
  const float4 values = tile[kThreads - 1 - threadIdx.x];
  return 0.9F * level + values.x * values.y + values.z * values.w;
}

template <int kStages>
__global__ void fold_async_copies(const float4* in, float* out, int tiles) {
  __shared__ float4 stages[kStages][kThreads];
  const auto fetch = [&](int tile) {
    if (tile < tiles)
      __pipeline_memcpy_async(&stages[tile % kStages][threadIdx.x], &in[tile * thread_count() + thread_index()], 16);
    __pipeline_commit();
  };
  for (int tile = 0; tile < kStages - 1; ++tile) fetch(tile);
  float level = 0;
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    fetch(tile + kStages - 1);
    __pipeline_wait_prior(kStages - 1);  // fault: async_copy_stages
    __syncthreads();
    level = fold(level, stages[tile % kStages]);
    __syncthreads();
  }
  out[thread_index()] = level;
}

template <int kStages>
__global__ void fold_bulk_copies(const float4* in, float* out, int tiles) {
  namespace ptx = cuda::ptx;
  __shared__ __align__(128) float4 stages[kStages][kThreads];
  __shared__ uint64_t full[kStages];
  const auto fetch = [&](int tile) {
    if (threadIdx.x != 0 || tile >= tiles) return;
    uint64_t* const barrier = &full[tile % kStages];
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier, sizeof stages[0]);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, stages[tile % kStages],
                       &in[tile * thread_count() + thread_index()], sizeof stages[0], barrier);
  };
  if (threadIdx.x < kStages) ptx::mbarrier_init(&full[threadIdx.x], 1);
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  for (int tile = 0; tile < kStages; ++tile) fetch(tile);
  float level = 0;
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    while (!ptx::mbarrier_try_wait_parity(&full[tile % kStages], tile / kStages % 2)) {  // fault: bulk_copy_stages
    }
    level = fold(level, stages[tile % kStages]);
    __syncthreads();
    fetch(tile + kStages);
  }
  out[thread_index()] = level;
}

Job fold_with(void (*kernel)(const float4*, float*, int)) {
  const auto* in = reinterpret_cast<const float4*>(inputs(kSms * kTiles * kTile));
  float* out = zeros(kSms * kThreads);
  return {[=](cudaStream_t stream) { kernel<<<kSms, kThreads, 0, stream>>>(in, out, kTiles); }, out, kSms * kThreads};
}

Job async_copy_stages(bool mended) { return fold_with(mended ? fold_async_copies<4> : fold_async_copies<1>); }
Job bulk_copy_stages(bool mended) { return fold_with(mended ? fold_bulk_copies<4> : fold_bulk_copies<1>); }

const bool added = add_pair({"async_copy_stages", "pipeline_wait", async_copy_stages}) &&
                   add_pair({"bulk_copy_stages", "pipeline_wait", bulk_copy_stages});

}  // namespace
