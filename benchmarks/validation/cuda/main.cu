// Runs one set of the CUDA workloads, each in an NVTX range of its name.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "workload.h"

namespace {

std::map<std::string, void (*)()>& workloads(Set set) {
  static std::map<std::string, void (*)()> by_set[2];
  return by_set[int(set)];
}

std::vector<void*> allocations;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

}  // namespace

Workload::Workload(const char* name, Set set, void (*run)()) { workloads(set)[name] = run; }

void* allocate(size_t bytes) {
  check(cudaMalloc(&allocations.emplace_back(), bytes));
  return allocations.back();
}

void begin_measuring() {
  check(cudaDeviceSynchronize());
  check(cudaProfilerStart());
}

void end_measuring() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  check(cudaProfilerStop());
}

int main(int argc, char** argv) {
  const std::string set = argc == 2 ? argv[1] : "";
  if (set != "tuning" && set != "aside") {
    std::fprintf(stderr, "usage: %s tuning|aside\n", argv[0]);
    return 2;
  }
  for (const auto& [name, run] : workloads(set == "aside" ? Set::aside : Set::tuning)) {
    nvtxRangePushA(name.c_str());
    run();
    nvtxRangePop();
    for (void* memory : allocations) check(cudaFree(memory));
    allocations.clear();
  }
}
