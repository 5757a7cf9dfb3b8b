// A workload prepares its inputs, then makes the launches to be validated through `measured`.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

// The workloads set aside are only ever scored, never studied.
enum class Set { tuning, aside };

struct Workload {
  Workload(const char* name, Set set, void (*run)());
};

// Memory that is freed when the workload ends.
void* allocate(size_t bytes);
void begin_measuring();
void end_measuring();

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 15) * 2654435761u;
  x = (x ^ x >> 13) * 2246822519u;
  return x ^ x >> 16;
}

template <class T>
__global__ void fill(T* data, size_t count, float scale, int period, int run) {
  if (thread_index() < count) data[thread_index()] = T(thread_index() / run * 7ull % period * scale);
}

// Multiples of `scale` that repeat with a short period, so that a capture compresses well.
template <class T>
T* periodic(size_t count, float scale = 1.0f / 16, int period = 17, int run = 1) {
  T* data = static_cast<T*>(allocate(count * sizeof(T)));
  fill<<<(count + 255) / 256, 256>>>(data, count, scale, period, run);
  return data;
}

template <class T>
T* zeros(size_t count) {
  return periodic<T>(count, 0);
}

template <class... Parameters, class... Arguments>
void measured(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  begin_measuring();
  kernel<<<grid, block>>>(arguments...);
  end_measuring();
}
