#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "device.cuh"
#include "probe.h"

namespace {

constexpr size_t kEvictionBytes = 256 * MiB, kPage = 2 * MiB;

__global__ void read_all(const uint4* data, uint32_t* out) {
  if (data[size_t(blockIdx.x) * blockDim.x + threadIdx.x].x == 1) *out = 1;
}

__global__ void hold() { spin(16'000'000); }

char* allocate(size_t bytes) {
  char* memory;
  check(cudaMalloc(&memory, bytes + kPage));
  check(cudaMemset(memory, 0, bytes + kPage));
  check(cudaDeviceSynchronize());
  return memory + -uintptr_t(memory) % kPage;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

int attribute(cudaDeviceAttr which) {
  int value;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

char* arena() {
  static char* const memory = allocate(kArenaBytes);
  return memory;
}

uint32_t* results() {
  static char* const memory = allocate(4 * MiB);
  return reinterpret_cast<uint32_t*>(memory);
}

Samples read_results(size_t count) {
  std::vector<uint32_t> words(count);
  check(cudaMemcpy(words.data(), results(), count * sizeof(uint32_t), cudaMemcpyDeviceToHost));
  return {words.begin(), words.end()};
}

void evict_l2() {
  static char* const memory = allocate(kEvictionBytes);
  run(read_all, {kEvictionBytes / sizeof(uint4) / 256, 256}, reinterpret_cast<uint4*>(memory), results());
}

void hold_stream() { enqueue(hold, {}); }

void report_profiled_launch(const std::string& name) {
  static int launches = 0;
  report(name + ".launch", launches++);
}

Samples percentiles(Samples values) {
  std::sort(values.begin(), values.end());
  Samples points;
  for (size_t i = 0; i <= 20 && !values.empty(); ++i) points.push_back(values[i * (values.size() - 1) / 20]);
  return points;
}

double median(Samples values) { return percentiles(std::move(values)).at(10); }
double mean(const Samples& values) { return std::accumulate(values.begin(), values.end(), 0.0) / values.size(); }
double largest(const Samples& values) { return *std::max_element(values.begin(), values.end()); }
