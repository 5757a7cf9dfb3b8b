// Kernels for test_api_launch.py, compiled afresh by each run of it.
#include <cstdint>
#include <cstdio>

__global__ void scale(const float* in, float* out, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * factor;
}

__global__ void greet() { printf("block %d\n", blockIdx.x); }

struct Pair {
  int first;
  float second;
};

extern "C" __global__ void echo(double* out, short small, long long large, double real, bool flag, Pair pair,
                                const int* absent) {
  const double values[] = {1.0 * small, 1.0 * large, real, 1.0 * flag, 1.0 * pair.first, pair.second, 1.0 * !absent};
  for (int i = 0; i < 7; ++i) out[i] = values[i];
}

__constant__ int offset = 100;
__device__ int factor = 3;

template <int kThreads>
__global__ void sum(const int* in, int* total) {
  extern __shared__ int partial[];
  partial[threadIdx.x] = in[blockIdx.x * kThreads + threadIdx.x] * factor + offset;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
template __global__ void sum<64>(const int*, int*);
template __global__ void sum<128>(const int*, int*);

struct alignas(64) Map {
  char bytes[128];
};

// Copies the 8 x 32 tile at (row, column) to `out` as it lies in shared memory.
__device__ void load_tile(const Map* map, int row, int column, float* out) {
  __shared__ alignas(1024) float tile[8 * 32];
  __shared__ uint64_t arrived;
  const uint32_t barrier = __cvta_generic_to_shared(&arrived);
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {%3, %4}], [%0];"
        :
        : "r"(barrier), "r"(static_cast<uint32_t>(__cvta_generic_to_shared(tile))), "l"(map), "r"(column), "r"(row)
        : "memory");
  }
  __syncthreads();
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }"
               :
               : "r"(barrier)
               : "memory");
  out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void tile_by_value(const __grid_constant__ Map map, int row, int column, float* out) {
  load_tile(&map, row, column, out);
}

__global__ void tile_by_pointer(const Map* map, int row, int column, float* out) { load_tile(map, row, column, out); }
