// Kernels of simulation and numerical codes.
#include "workload.h"

namespace {

// D2Q9, pulling from the neighbours, with one array for each direction.
__global__ void collide_and_stream(const float* from, float* to, int n) {
  const int x = thread_index(), y = blockIdx.y, cells = n * n;
  float f[9], density = 0, along_x = 0, along_y = 0;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const int dx = i % 3 - 1, dy = i / 3 - 1;
    f[i] = from[i * cells + (y - dy + n) % n * n + (x - dx + n) % n];
    density += f[i], along_x += dx * f[i], along_y += dy * f[i];
  }
  const float u = along_x / (1 + density), v = along_y / (1 + density);
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const float along = (i % 3 - 1) * u + (i / 3 - 1) * v;
    const float balanced = density / 9 * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
    to[i * cells + y * n + x] = f[i] + 0.8f * (balanced - f[i]);
  }
}

const Workload lattice("lattice_boltzmann", Set::aside, [] {
  constexpr int n = 1152;
  measured(collide_and_stream, dim3(n / 128, n), 128, periodic<float>(9 * n * n), zeros<float>(9 * n * n), n);
});

// Stockham's radix-2 transform of 512 points a block.
__global__ void fourier_rows(float2* rows) {
  __shared__ float2 points[2][512];
  float2* const row = rows + blockIdx.x * 512;
  const int i = threadIdx.x;
  points[0][i] = row[i], points[0][i + 256] = row[i + 256];
  int side = 0;
  for (int span = 1; span < 512; span *= 2, side ^= 1) {
    __syncthreads();
    float sine, cosine;
    __sincosf(-3.14159265f * (i % span) / span, &sine, &cosine);
    const float2 a = points[side][i], b = points[side][i + 256];
    const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    points[side ^ 1][2 * i - i % span] = {a.x + turned.x, a.y + turned.y};
    points[side ^ 1][2 * i - i % span + span] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  row[i] = points[side][i], row[i + 256] = points[side][i + 256];
}

const Workload fourier("fourier_rows", Set::aside,
                       [] { measured(fourier_rows, 2048, 256, reinterpret_cast<float2*>(periodic<float>(2 << 20))); });

__global__ void price_options(const double* spot, const double* strike, const double* years, double* calls) {
  const unsigned i = thread_index();
  const double time = years[i] + 0.25, spread = 0.3 * sqrt(time);
  const double upper = (log((spot[i] + 1) / (strike[i] + 1)) + 0.065 * time) / spread;
  calls[i] = (spot[i] + 1) * normcdf(upper) - (strike[i] + 1) * exp(-0.02 * time) * normcdf(upper - spread);
}

const Workload options("option_prices", Set::aside, [] {
  constexpr int count = 1 << 19;
  measured(price_options, count / 256, 256, periodic<double>(count), periodic<double>(count, 0.1f, 13),
           periodic<double>(count, 0.5f, 5), zeros<double>(count));
});

// One 32 x 32 matrix a warp, without pivoting.
__global__ void factor_matrices(float* matrices) {
  __shared__ float a[32][33];
  float* const matrix = matrices + blockIdx.x * 1024;
  const int lane = threadIdx.x;
  for (int row = 0; row < 32; ++row) a[row][lane] = matrix[row * 32 + lane] + (row == lane ? 32 : 0);
  for (int pivot = 0; pivot < 31; ++pivot) {
    __syncwarp();
    if (lane <= pivot) continue;
    const float factor = a[lane][pivot] /= a[pivot][pivot];
    for (int column = pivot + 1; column < 32; ++column) a[lane][column] -= factor * a[pivot][column];
  }
  __syncwarp();
  for (int row = 0; row < 32; ++row) matrix[row * 32 + lane] = a[row][lane];
}

const Workload factors("batched_lu", Set::aside,
                       [] { measured(factor_matrices, 1500, 32, periodic<float>(1500 * 1024)); });

// Particles are roughly sorted by cell, and each adds to the four corners of its own.
__global__ void deposit_charge(const int* charges, int* grid, int n) {
  const unsigned cell = thread_index() / 8, jitter = scramble(thread_index() % 1021);
  const unsigned x = (cell + jitter % 3) % (n - 1), y = (cell / n + jitter / 3 % 3) % (n - 1);
  for (int corner = 0; corner < 4; ++corner)
    atomicAdd(grid + (y + corner / 2) * n + x + corner % 2, charges[thread_index()] * (corner + 1));
}

const Workload deposit("charge_deposit", Set::aside, [] {
  constexpr int n = 256, particles = 8 * n * n;
  measured(deposit_charge, particles / 256, 256, periodic<int>(particles, 1), zeros<int>(n * n), n);
});

// Each ray bounces until it leaves a field of spheres.
__global__ void trace_rays(const float4* spheres, int count, unsigned char* shades) {
  float3 at = {thread_index() % 512 / 128.0f, thread_index() / 512 / 64.0f, -1}, way = {0, 0, 1};
  int bounces = 0;
  for (; bounces < 4; ++bounces) {
    float nearest = 1e9f;
    float4 hit = {};
    for (int i = 0; i < count; ++i) {
      const float4 sphere = spheres[i];
      const float x = sphere.x - at.x, y = sphere.y - at.y, z = sphere.z - at.z;
      const float along = x * way.x + y * way.y + z * way.z, inside = along * along - x * x - y * y - z * z + 0.09f;
      if (inside <= 0) continue;
      const float distance = along - sqrtf(inside);
      if (distance > 0.001f && distance < nearest) nearest = distance, hit = sphere;
    }
    if (nearest == 1e9f) break;
    at = {at.x + nearest * way.x, at.y + nearest * way.y, at.z + nearest * way.z};
    way = {(at.x - hit.x) / 0.3f, (at.y - hit.y) / 0.3f, (at.z - hit.z) / 0.3f};
  }
  shades[thread_index()] = bounces;
}

const Workload rays("ray_tracing", Set::aside, [] {
  measured(trace_rays, 1024, 128, reinterpret_cast<float4*>(periodic<float>(4 * 47, 0.085f, 47)), 47,
           zeros<unsigned char>(1 << 17));
});

}  // namespace
