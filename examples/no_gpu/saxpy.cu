// An ordinary CUDA program, which times its own kernel:
//   nvcc -arch=sm_90a -cudart shared saxpy.cu -o saxpy && warpglass run -- ./saxpy
#include <cstdio>
#include <vector>

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

int main() {
  constexpr int kCount = 1 << 20;
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> host(kCount, 1.0F);
  float *x, *y;
  cudaMalloc(&x, kBytes);
  cudaMalloc(&y, kBytes);
  cudaMemcpy(x, host.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpy(y, host.data(), kBytes, cudaMemcpyHostToDevice);

  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  saxpy<<<kCount / 256, 256>>>(kCount, 2.0F, x, y);
  cudaEventRecord(stop);
  cudaMemcpy(host.data(), y, kBytes, cudaMemcpyDeviceToHost);

  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  const bool is_right = host == std::vector<float>(kCount, 3.0F);
  std::printf("%s, in %.2f us\n", is_right ? "correct" : "wrong", 1000 * milliseconds);
  return is_right ? 0 : 1;
}
