// The program behind `warpglass demo`: a matrix product on the tensor cores, a softmax of its rows, and a transpose.
//   cmake --build --preset release --target demo-program
//   warpglass capture -o demo --replace -- build/release/warpglass-demo-program
#include <cuda_bf16.h>
#include <nvtx3/nvToolsExt.h>

#include <cmath>

#include "support.cuh"

constexpr int kRows = 2048, kColumns = 1024, kDepth = 512;
constexpr int kTile = 128, kTileDepth = 64, kStages = 4;
constexpr int kWarpgroup = 128;

struct alignas(1024) Stage {
  nv_bfloat16 a[kTile][kTileDepth];
  nv_bfloat16 b[kTile][kTileDepth];
};

struct Pipeline {
  Stage stages[kStages];
  Mbarrier filled[kStages];
  Mbarrier emptied[kStages];
};

__device__ void load_tile(void* tile, const CUtensorMap& map, int depth, int row, const Mbarrier& filled) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          shared_address(tile)),
      "l"(&map), "r"(depth), "r"(row), "r"(filled.address())
      : "memory");
}

#define FOUR(sums, i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(sums, i) FOUR(sums, i), FOUR(sums, i + 4), FOUR(sums, i + 8), FOUR(sums, i + 12)

// Adds a 64 x 16 by 16 x 128 product to a warpgroup's sums.
__device__ void multiply_add(float (&sums)[64], const void* a, const void* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "
      "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63 "
      "}, %64, %65, 1, 1, 1, 0, 0;"
      : SIXTEEN(sums, 0), SIXTEEN(sums, 16), SIXTEEN(sums, 32), SIXTEEN(sums, 48)
      : "l"(matrix_descriptor(a, 16, 1024, 1)), "l"(matrix_descriptor(b, 16, 1024, 1)));
}

// c = a * transpose(b). One thread feeds a ring of tiles with TMA; two warpgroups multiply them with WGMMA.
__global__ void __launch_bounds__(2 * kWarpgroup + 32)
    gemm_tma_wgmma(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c) {
  extern __shared__ Pipeline shared[];
  Pipeline& pipeline = shared[0];
  const int group = threadIdx.x / kWarpgroup, member = threadIdx.x % kWarpgroup;
  if (threadIdx.x < kStages) {
    pipeline.filled[threadIdx.x].init(1);
    pipeline.emptied[threadIdx.x].init(2);
  }
  __syncthreads();

  if (group == 2) {
    for (int step = 0; step < kDepth / kTileDepth && member == 0; ++step) {
      const int slot = step % kStages;
      if (step >= kStages) pipeline.emptied[slot].wait((step / kStages - 1) % 2);
      pipeline.filled[slot].arrive_and_expect(sizeof(Stage));
      load_tile(pipeline.stages[slot].a, a, step * kTileDepth, blockIdx.y * kTile, pipeline.filled[slot]);
      load_tile(pipeline.stages[slot].b, b, step * kTileDepth, blockIdx.x * kTile, pipeline.filled[slot]);
    }
    return;
  }

  float sums[64] = {};
#pragma unroll 1
  for (int step = 0; step < kDepth / kTileDepth; ++step) {
    const int slot = step % kStages;
    const Stage& stage = pipeline.stages[slot];
    pipeline.filled[slot].wait(step / kStages % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int depth = 0; depth < kTileDepth; depth += 16)
      multiply_add(sums, &stage.a[64 * group][depth], &stage.b[0][depth]);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (member == 0) pipeline.emptied[slot].arrive();
  }

  const int row = blockIdx.y * kTile + threadIdx.x / 32 * 16 + member % 32 / 4;
  const int column = blockIdx.x * kTile + member % 4 * 2;
#pragma unroll
  for (int i = 0; i < 64; i += 2)
    *reinterpret_cast<float2*>(&c[(row + i % 4 * 4) * kColumns + column + i / 4 * 8]) = {sums[i], sums[i + 1]};
}

// One warp a row.
__global__ void softmax_rows(const float* x, nv_bfloat16* y) {
  const int first = (blockIdx.x * blockDim.y + threadIdx.y) * kColumns + threadIdx.x;
  float values[kColumns / 32], top = -INFINITY, total = 0;
#pragma unroll
  for (int i = 0; i < kColumns / 32; ++i) top = fmaxf(top, values[i] = x[first + 32 * i]);
  for (int lanes = 16; lanes > 0; lanes /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, lanes));
#pragma unroll
  for (float& value : values) total += value = __expf(value - top);
  for (int lanes = 16; lanes > 0; lanes /= 2) total += __shfl_xor_sync(~0u, total, lanes);
  const float scale = 1 / total;
#pragma unroll
  for (int i = 0; i < kColumns / 32; ++i) y[first + 32 * i] = values[i] * scale;
}

// The tile is not padded, so reading its columns meets bank conflicts: a fault for the simulator to show.
__global__ void transpose_unpadded(const float* x, float* y) {
  __shared__ float tile[32][32];
  const int row = blockIdx.y * 32, column = blockIdx.x * 32;
#pragma unroll
  for (int i = 0; i < 32; i += 4)
    tile[i + threadIdx.y][threadIdx.x] = x[(row + i + threadIdx.y) * kColumns + column + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 32; i += 4)
    y[(column + i + threadIdx.y) * kRows + row + threadIdx.x] = tile[threadIdx.x][i + threadIdx.y];
}

constexpr int kPeriodOfA = 31, kPeriodOfB = 29;
constexpr float kScale = 1.0f / 32;

// The sums are small multiples of a power of two, so they are exact in any order.
bool is_transposed_product(const std::vector<float>& values) {
  for (size_t index = 0; index < values.size(); index += 997) {
    float sum = 0;
    for (int k = 0; k < kDepth; ++k)
      sum += test_value(index % kRows * kDepth + k, kPeriodOfA) * test_value(index / kRows * kDepth + k, kPeriodOfB);
    if (values[index] != sum * kScale * kScale) return false;
  }
  return true;
}

CUtensorMap operand(cuuint64_t rows, int period) {
  return tensor_map(upload<nv_bfloat16>(rows * kDepth, period, kScale), CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
                    {{kDepth, rows}, {kTileDepth, kTile}, CU_TENSOR_MAP_SWIZZLE_128B});
}

int main() {
  float* const product = fresh<float>(kRows * kColumns);
  float* const transposed = fresh<float>(kRows * kColumns);
  nv_bfloat16* const probabilities = fresh<nv_bfloat16>(kRows * kColumns);
  const CUtensorMap a = operand(kRows, kPeriodOfA), b = operand(kColumns, kPeriodOfB);
  CHECK(cudaFuncSetAttribute(gemm_tma_wgmma, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Pipeline)));

  nvtxRangePushA("classifier");
  gemm_tma_wgmma<<<dim3(kColumns / kTile, kRows / kTile), 2 * kWarpgroup + 32, sizeof(Pipeline)>>>(a, b, product);
  softmax_rows<<<kRows / 4, dim3(32, 4)>>>(product, probabilities);
  nvtxRangePop();
  transpose_unpadded<<<dim3(kColumns / 32, kRows / 32), dim3(32, 4)>>>(product, transposed);
  CHECK(cudaGetLastError());

  const bool right = is_transposed_product(download(transposed, kRows * kColumns));
  std::puts(right ? "The product is right." : "The product is WRONG.");
  return right ? 0 : 1;
}
