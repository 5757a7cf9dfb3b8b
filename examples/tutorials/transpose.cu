// A transpose through shared memory, with one line to mend. docs/tutorial-kernel.md finds it.
#include <cstdio>

#ifndef PAD
#define PAD 0
#endif

constexpr int kSide = 1024, kTile = 32, kRows = 8;

__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + PAD];
  const int x = threadIdx.x, left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int y = threadIdx.y; y < kTile; y += kRows) tile[y][x] = in[(top + y) * kSide + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < kTile; y += kRows) out[(left + y) * kSide + top + x] = tile[x][y];
}

int main() {
  float *in, *out;
  cudaMallocManaged(&in, kSide * kSide * sizeof(float));
  cudaMallocManaged(&out, kSide * kSide * sizeof(float));
  for (int i = 0; i < kSide * kSide; ++i) in[i] = i;
  transpose<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kRows)>>>(in, out);
  cudaDeviceSynchronize();
  int wrong = 0;
  for (int i = 0; i < kSide * kSide; ++i) wrong += out[i] != in[i % kSide * kSide + i / kSide];
  std::printf("%d elements are wrong\n", wrong);
  return wrong != 0;
}
