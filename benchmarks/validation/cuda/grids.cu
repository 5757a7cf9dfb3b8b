// Regular grids and streams.
#include "workload.h"

namespace {

__global__ void dot_product(const float4* a, const float4* b, int count, float* partial) {
  __shared__ float of_warp[8];
  float sum = 0;
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    const float4 x = a[i], y = b[i];
    sum += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
  }
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x) return;
  for (int warp = 1; warp < 8; ++warp) sum += of_warp[warp];
  partial[blockIdx.x] = sum;
}

void run_dot_product(int count, int blocks) {
  const auto vectors = [&] { return reinterpret_cast<float4*>(periodic<float>(4 * size_t(count))); };
  measured(dot_product, blocks, 256, vectors(), vectors(), count, zeros<float>(blocks));
}

const Workload small_dot("dot_product_small", Set::tuning, [] { run_dot_product(1 << 15, 64); });
const Workload large_dot("dot_product_large", Set::tuning, [] { run_dot_product(6 << 20, 1056); });

__global__ void transpose_tiled(const float* from, float* to, int n) {
  __shared__ float tile[32][33];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int row = threadIdx.y; row < 32; row += 8) tile[row][threadIdx.x] = from[(y + row) * n + x + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) to[(x + row) * n + y + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void transpose_direct(const float* from, float* to, int n) {
  to[thread_index() % n * n + thread_index() / n] = from[thread_index()];
}

const Workload tiled("transpose_tiled", Set::tuning, [] {
  constexpr int n = 2560;
  measured(transpose_tiled, dim3(n / 32, n / 32), dim3(32, 8), periodic<float>(n * n), zeros<float>(n * n), n);
});

const Workload direct("transpose_direct", Set::tuning, [] {
  constexpr int n = 1280;
  measured(transpose_direct, n * n / 256, 256, periodic<float>(n * n), zeros<float>(n * n), n);
});

// Each thread marches along z.
__global__ void heat_3d(const float* from, float* to, int n, int depth) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, plane = n * n;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  for (int i = plane + y * n + x; i < (depth - 1) * plane; i += plane) {
    to[i] = 0.4f * from[i] +
            0.1f * (from[i - 1] + from[i + 1] + from[i - n] + from[i + n] + from[i - plane] + from[i + plane]);
  }
}

const Workload heat("heat_3d", Set::tuning, [] {
  constexpr int n = 384, depth = 64;
  measured(heat_3d, dim3(n / 32, n / 8), dim3(32, 8), periodic<float>(n * n * depth), zeros<float>(n * n * depth), n,
           depth);
});

__global__ void red_black_sweep(double* grid, int n, int colour) {
  const int y = blockIdx.y + 1, x = 2 * thread_index() + (y + colour) % 2, i = y * n + x;
  if (x > 0 && x < n - 1) grid[i] = (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n] + 1) / (4 + grid[i]);
}

const Workload sweep("red_black", Set::tuning, [] {
  constexpr int n = 1536;
  measured(red_black_sweep, dim3(n / 256, n - 2), 128, periodic<double>(n * n), n, 0);
});

__constant__ float weights[49] = {1, 2, 3, 4, 3, 2, 1, 2, 4, 6, 8, 6, 4, 2};

__global__ void blur_7x7(const float* from, float* to, int width) {
  float sum = 0;
  const float* corner = from + blockIdx.y * (width + 6) + thread_index();
  for (int i = 0; i < 49; ++i) sum += weights[i] * corner[i / 7 * (width + 6) + i % 7];
  to[blockIdx.y * width + thread_index()] = sum;
}

const Workload blur("blur", Set::tuning, [] {
  constexpr int n = 1024;
  measured(blur_7x7, dim3(n / 128, n), 128, periodic<float>((n + 6) * (n + 6)), zeros<float>(n * n), n);
});

struct Particle {
  float position[3], velocity[3], mass;
};

__global__ void move_particles(Particle* particles) {
  Particle& p = particles[thread_index()];
  for (int axis = 0; axis < 3; ++axis) p.position[axis] += 0.01f * p.velocity[axis] / (1 + p.mass);
}

const Workload particles("particle_structs", Set::tuning, [] {
  measured(move_particles, 4096, 256, reinterpret_cast<Particle*>(periodic<float>(7 << 20)));
});

// One system a thread: few warps, and each step waits for memory.
__global__ void solve_tridiagonal(const float* diagonal, float* right, float* scratch, int rows) {
  const int systems = gridDim.x * blockDim.x;
  float factor = 0, value = 0;
  for (int i = thread_index(); i < rows * systems; i += systems) {
    factor = 1 / (3 + diagonal[i] - factor);
    right[i] = value = (right[i] - value) * factor;
    scratch[i] = factor;
  }
  for (int i = (rows - 2) * systems + thread_index(); i >= 0; i -= systems)
    right[i] = value = right[i] - scratch[i] * value;
}

const Workload tridiagonal("tridiagonal", Set::tuning, [] {
  constexpr int rows = 1024, count = rows * 2048;
  measured(solve_tridiagonal, 32, 64, periodic<float>(count), periodic<float>(count), zeros<float>(count), rows);
});

}  // namespace
