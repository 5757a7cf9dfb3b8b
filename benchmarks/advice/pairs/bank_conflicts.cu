#include "pair.h"

namespace {

template <int kPadding>
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + kPadding];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int j = threadIdx.y; j < 32; j += 8) tile[j][threadIdx.x] = in[(y + j) * n + x + threadIdx.x];
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += 8)
    out[(x + j) * n + y + threadIdx.x] = tile[threadIdx.x][j];  // fault: transpose_tile
}

Job transpose_tile(bool mended) {
  constexpr int kN = 1536;
  float *in = inputs(kN * kN), *out = zeros(kN * kN);
  const auto kernel = mended ? transpose<1> : transpose<0>;
  return {[=](cudaStream_t stream) { kernel<<<dim3(kN / 32, kN / 32), dim3(32, 8), 0, stream>>>(in, out, kN); }, out,
          kN * kN};
}

// C = A times the transpose of B.
template <int kPadding>
__global__ void multiply(const float* a, const float* b, float* c, int n, int depth) {
  __shared__ __align__(16) float rows[32][32], columns[32][32 + kPadding];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int first = 0; first < depth; first += 32) {
    rows[y][x] = a[(blockIdx.y * 32 + y) * depth + first + x];
    columns[y][x] = b[(blockIdx.x * 32 + y) * depth + first + x];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += rows[y][k] * columns[x][k];  // fault: matmul_tile
    __syncthreads();
  }
  c[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x] = sum;
}

Job matmul_tile(bool mended) {
  constexpr int kM = 384, kN = 704, kDepth = 96;
  float *a = inputs(kM * kDepth), *b = inputs(kN * kDepth), *c = zeros(kM * kN);
  const auto kernel = mended ? multiply<4> : multiply<0>;
  return {
      [=](cudaStream_t stream) { kernel<<<dim3(kN / 32, kM / 32), dim3(32, 32), 0, stream>>>(a, b, c, kN, kDepth); }, c,
      kM * kN};
}

const bool added = add_pair({"transpose_tile", "bank_conflicts", transpose_tile}) &&
                   add_pair({"matmul_tile", "bank_conflicts", matmul_tile});

}  // namespace
