// Kernels bound by arithmetic, shared memory or barriers.
#include <mma.h>

#include "workload.h"

namespace {

__global__ void mandelbrot(int width, int limit, unsigned char* shades) {
  const float real = -2 + 2.5f * (thread_index() % width) / width, imaginary = 1.25f * (thread_index() / width) / width;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  shades[thread_index()] = steps;
}

const Workload fractal("mandelbrot", Set::tuning,
                       [] { measured(mandelbrot, 1024, 256, 512, 256, zeros<unsigned char>(1 << 18)); });
const Workload deep_fractal("mandelbrot_deep", Set::tuning,
                            [] { measured(mandelbrot, 32, 128, 64, 30000, zeros<unsigned char>(4096)); });

__global__ void price_paths(int steps, float* payoffs) {
  float price = 1;
  for (unsigned step = 0, bits = thread_index() % 251 + 1; step < steps; ++step) {
    bits = scramble(bits + step);
    const float radius = sqrtf(-2 * logf((bits % 65536 + 1) / 65537.0f));
    price *= expf(0.01f * radius * cospif((bits >> 16) / 32768.0f));
  }
  payoffs[thread_index()] = fmaxf(price - 1, 0);
}

const Workload monte_carlo("monte_carlo", Set::tuning,
                           [] { measured(price_paths, 400, 256, 24, zeros<float>(400 * 256)); });

__global__ void sort_blocks(int* data) {
  __shared__ int keys[1024];
  for (int i = threadIdx.x; i < 1024; i += 512) keys[i] = data[blockIdx.x * 1024 + i];
  for (int size = 2; size <= 1024; size *= 2) {
    for (int gap = size / 2; gap; gap /= 2) {
      __syncthreads();
      const int low = 2 * threadIdx.x - threadIdx.x % gap, a = keys[low], b = keys[low + gap];
      if ((a > b) == !(low & size)) keys[low] = b, keys[low + gap] = a;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += 512) data[blockIdx.x * 1024 + i] = keys[i];
}

const Workload bitonic("bitonic_sort", Set::tuning,
                       [] { measured(sort_blocks, 256, 512, periodic<int>(1 << 18, 1, 61)); });

// Edit distance, one anti-diagonal between two barriers.
__global__ void align_sequences(const int* letters, int* distances) {
  constexpr int n = 128;
  __shared__ int diagonals[3][n + 1];
  const int row = threadIdx.x + 1, own = letters[blockIdx.x + row];
  for (int sum = 0; sum <= 2 * n; ++sum) {
    int *current = diagonals[sum % 3], *last = diagonals[(sum + 2) % 3], *older = diagonals[(sum + 1) % 3];
    const int column = sum - row;
    if (row == 1) current[0] = sum;
    if (column == 0) current[row] = row;
    if (column > 0 && column <= n)
      current[row] = min(min(last[row], last[row - 1]) + 1, older[row - 1] + (own != letters[3 * column]));
    __syncthreads();
  }
  if (row == n) distances[blockIdx.x] = diagonals[2 * n % 3][n];
}

const Workload alignment("edit_distance", Set::tuning,
                         [] { measured(align_sequences, 200, 128, periodic<int>(1024, 1, 5), zeros<int>(200)); });

// 64 x 64 tiles, 4 x 4 results a thread.
__global__ void blocked_gemm(const float* a, const float* b, float* c, int n) {
  __shared__ __align__(16) float left[16][64], right[16][64];
  const int x = threadIdx.x % 16 * 4, y = threadIdx.x / 16 * 4;
  float sums[4][4] = {};
  for (int base = 0; base < n; base += 16) {
    for (int i = threadIdx.x; i < 1024; i += 256) {
      left[i / 64][i % 64] = a[(base + i / 64) * n + blockIdx.y * 64 + i % 64];
      right[i / 64][i % 64] = b[(base + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 256; ++i) sums[i / 4 % 4][i % 4] += left[i / 16][y + i / 4 % 4] * right[i / 16][x + i % 4];
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i) c[(blockIdx.y * 64 + y + i / 4) * n + blockIdx.x * 64 + x + i % 4] = sums[i / 4][i % 4];
}

const Workload gemm("blocked_gemm", Set::tuning, [] {
  constexpr int n = 640;
  measured(blocked_gemm, dim3(n / 64, n / 64), 256, periodic<float>(n * n), periodic<float>(n * n), zeros<float>(n * n),
           n);
});

// One 16 x 16 tile a warp, straight from global memory.
__global__ void fragment_gemm(const half* a, const half* b, float* c, int n) {
  using namespace nvcuda::wmma;
  const int row = blockIdx.y * 16, column = thread_index() / 32 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + column * n + k, n);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

const Workload wmma("wmma_gemm", Set::tuning, [] {
  constexpr int n = 768;
  measured(fragment_gemm, dim3(n / 64, n / 16), 128, periodic<half>(n * n), periodic<half>(n * n), zeros<float>(n * n),
           n);
});

}  // namespace
