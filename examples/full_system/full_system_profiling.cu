// Profiles a ramp of matrix products, then a vector add. full_system_profiling.py does the same in PyTorch.

#include <cublas_v2.h>
#include <cupti_profiler/profiler_suite.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>

namespace {

constexpr int kElements = 64 << 20;

struct Step {
  const char* region;
  int side;
  int products;
};

constexpr Step kRamp[] = {{"warmup 512", 512, 200}, {"ramp-up 1024", 1024, 150},   {"medium 2048", 2048, 100},
                          {"peak 4096", 4096, 50},  {"ramp-down 2048", 2048, 100}, {"cool-down 1024", 1024, 150},
                          {"idle 512", 512, 200}};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

__global__ void add_vectors(const float* a, const float* b, float* c) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  c[index] = a[index] + b[index];
}

void run_workload(cupti_profiler::EventTracker& host, cupti_profiler::EventTracker& gpu) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  gpu.SetStream(stream);

  size_t region = host.BeginRegion("workload setup");
  float *a, *b, *c;
  for (float** buffer : {&a, &b, &c}) {
    check(cudaMalloc(buffer, kElements * sizeof(float)));
    check(cudaMemsetAsync(*buffer, 0x3f, kElements * sizeof(float), stream));
  }
  cublasHandle_t cublas;
  check(cublasCreate(&cublas));
  check(cublasSetStream(cublas, stream));
  const auto multiply = [&](int n) {
    const float one = 1, zero = 0;
    check(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
  };
  const auto add = [&] { add_vectors<<<kElements / 256, 256, 0, stream>>>(a, b, c); };
  // Libraries load each kernel on its first use, which would leave the GPU idle inside a region.
  for (int step = 0; step < 4; ++step) multiply(kRamp[step].side);
  add();
  check(cudaStreamSynchronize(stream));
  host.EndRegion(region);

  host.MarkEvent("workload begin");
  const auto began = std::chrono::steady_clock::now();
  for (const Step& step : kRamp) {
    region = gpu.BeginRegion(step.region);
    for (int product = 0; product < step.products; ++product) multiply(step.side);
    gpu.EndRegion(region);
  }
  region = gpu.BeginRegion("vecAdd (mem-bound)");
  for (int repeat = 0; repeat < 200; ++repeat) add();
  gpu.EndRegion(region);
  check(cudaStreamSynchronize(stream));
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - began;
  std::printf("The workload took %.2f ms.\n", elapsed.count());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string flag = argc > 1 ? argv[1] : "";
  if (argc != 1 && (argc != 3 || (flag != "-c" && flag != "--config"))) {
    throw std::runtime_error("usage: full_system_profiling [-c CONFIG]");
  }
  cupti_profiler::ProfilerSuite suite;
  suite.LoadConfig(argc == 3 ? argv[2] : DEFAULT_CONFIG);
  suite.Configure();
  suite.Start();
  cupti_profiler::EventProfiler& events = suite.GetEventProfiler();
  events.GetGenericTracker().MarkEvent("suite start");
  run_workload(events.GetGenericTracker(), events.GetGpuTracker());
  suite.Stop();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
