// A faulty kernel and its mended twin. A comment `// fault: PAIR` marks each line that the mending changes.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>
#include <vector>

struct Job {
  std::function<void(cudaStream_t)> launch;
  const float* output;  // its sum after one launch is the same for both twins
  size_t count;
  bool as_graph = true;
};

struct Pair {
  std::string name;
  std::string cause;
  Job (*prepare)(bool mended);
};

bool add_pair(const Pair& pair);
void check(cudaError_t error);

// Memory lasts until the pair's job has been timed.
void* upload(const void* content, size_t bytes);
template <class T>
T* upload(const std::vector<T>& values) {
  return static_cast<T*>(upload(values.data(), values.size() * sizeof(T)));
}

// In [0, 1), and the same in every run.
std::vector<float> random_floats(size_t count);
inline float* inputs(size_t count) { return upload(random_floats(count)); }
inline float* zeros(size_t count) { return upload(std::vector<float>(count)); }

inline constexpr int kSms = 132;

#ifdef __CUDACC__
__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_count() { return gridDim.x * blockDim.x; }

__device__ inline float warp_sum(float value) {
  for (int distance = 16; distance != 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}
#endif
