// Loads that are written as programs are. Their addresses, bounds and constants toggle bits whatever the data, which
// the loops of one instruction do not show.
#include <cuda_bf16.h>

#include "device.cuh"
#include "power.h"

namespace {

using Bf16 = __nv_bfloat16;

struct alignas(16) Eight {
  Bf16 values[8];
};

DEVICE uint32_t thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Swaps the two middle dimensions of a tensor, and scales it by a vector.
__global__ void permute(const Bf16* in, Bf16* out, uint32_t width, uint32_t heads, uint32_t length) {
#pragma unroll
  for (uint32_t turn = 0; turn < 4; ++turn) {
    const uint32_t index = (blockIdx.x * 4 + turn) * blockDim.x + threadIdx.x;
    const uint32_t column = index % width, row = index / width % length, head = index / width / length % heads;
    out[index] = in[(size_t(row) * heads + head) * width + column] * in[column];
  }
}

__global__ void activate(const Eight* in, Eight* out, float slope) {
  Eight data = in[thread_number()];
#pragma unroll
  for (Bf16& value : data.values) {
    const float x = value;
    value = x * tanhf(slope * __logf(1 + __expf(x)));
  }
  out[thread_number()] = data;
}

// A warp for each row of 512.
__global__ void normalise_rows(const Bf16* in, Bf16* out, uint32_t rows, uint32_t pitch) {
  const uint32_t row = thread_number() / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float values[16], sum = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    values[i] = lane + 32 * i < pitch ? float(in[size_t(row) * pitch + lane + 32 * i]) : 0;
    values[i] = __expf(fminf(values[i], 8) - 0.3F), sum += values[i];
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if (lane + 32 * i < pitch) out[size_t(row) * pitch + lane + 32 * i] = __fdividef(values[i], sum);
  }
}

__global__ void blur(const float* in, float* out, int width, int height) {
  const int x = thread_number() % width, y = thread_number() / width;
  float sum = 0;
  for (int row = max(y - 1, 0); row < min(y + 2, height); ++row) {
    for (int column = max(x - 1, 0); column < min(x + 2, width); ++column) sum += in[row * width + column];
  }
  out[y * width + x] = sum / 9;
}

// Each lane asks L2 for a sector of its own.
__global__ void read_columns(const float* in, float* out, uint32_t side) {
  out[thread_number()] = __ldcg(in + thread_number() % side * side + thread_number() / side);
}

__global__ void write_columns(const float* in, float* out, uint32_t side) {
  out[thread_number() % side * side + thread_number() / side] = in[thread_number()];
}

// Tiles of 64 x 64, with 4 x 4 sums in each thread.
__global__ void __launch_bounds__(256) multiply_floats(const float* in, float* out, uint32_t side, uint32_t depth) {
  __shared__ float4 tiles[2][16][16];
  const uint32_t x = threadIdx.x % 16, y = threadIdx.x / 16;
  const uint32_t corner[] = {blockIdx.x / (side / 64) * 64, blockIdx.x % (side / 64) * 64};
  float4 sums[4] = {};
  for (uint32_t first = 0; first < depth; first += 16) {
    for (int i = 0; i < 2; ++i)
      tiles[i][y][x] = *reinterpret_cast<const float4*>(in + (i * depth + first + y) * side + corner[i] + 4 * x);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      const float4 a = tiles[0][k][y], b = tiles[1][k][x];
      const float left[] = {a.x, a.y, a.z, a.w};
#pragma unroll
      for (int i = 0; i < 4; ++i)
        sums[i].x += left[i] * b.x, sums[i].y += left[i] * b.y, sums[i].z += left[i] * b.z, sums[i].w += left[i] * b.w;
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    *reinterpret_cast<float4*>(out + (corner[0] + 4 * y + i) * side + corner[1] + 4 * x) = sums[i];
}

__global__ void __launch_bounds__(256) sum_blocks(const float* in, float* out, uint32_t each) {
  __shared__ float sums[256];
  float sum = 0;
  for (uint32_t i = threadIdx.x; i < each; i += blockDim.x) sum += in[size_t(blockIdx.x) * each + i];
  sums[threadIdx.x] = sum;
  for (uint32_t half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

template <class T, class... Parameters, class... Arguments>
PowerLoad program_load(const char* name, void (*kernel)(const T*, T*, Parameters...), int threads,
                       Arguments... arguments) {
  return {.name = name,
          .enqueue =
              [=](const uint4* source, uint4* target) {
                enqueue(kernel, {threads / 256, 256}, reinterpret_cast<const T*>(source), reinterpret_cast<T*>(target),
                        arguments...);
              },
          .element = std::is_same_v<T, float> ? Element::fp32 : Element::bf16,
          .stays_in_l2 = true};
}

}  // namespace

PowerLoads program_loads() {
  return {program_load("permute", permute, 96 * 24 * 2048 / 4, 96U, 24U, 2048U),
          program_load("activate", activate, 1 << 20, 0.9F),
          program_load("normalise_rows", normalise_rows, 12288 * 32, 12288U, 500U),
          program_load("blur", blur, 1536 * 1024, 1536, 1024),
          program_load("read_columns", read_columns, 1280 * 1280, 1280U),
          program_load("write_columns", write_columns, 1024 * 1024, 1024U),
          program_load("multiply_floats", multiply_floats, 1280 * 1280 / 16, 1280U, 128U),
          program_load("sum_blocks", sum_blocks, 8192 * 256, 2304U)};
}
