// What every probe needs on the host: registration, readings, memory and launches.
#pragma once

#include <cuda_profiler_api.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

constexpr size_t KiB = 1024, MiB = 1024 * KiB;
using Samples = std::vector<double>;

struct Probe {
  enum When { kAlways, kOnRequest };
  Probe(const char* name, void (*run)(), When when = kAlways);
  const char* name;
  void (*run)();
  When when;
};

// After this long a probe has failed, unless it sets the alarm again.
constexpr unsigned kSecondsPerProbe = 40;

// Prints "PROBE.name". Times are SM cycles unless the name ends in a unit.
void report(const std::string& name, double value);
void report(const std::string& name, const Samples& values);
void report_text(const std::string& name, const std::string& text);
inline std::string label(const std::string& name, size_t number) { return name + "_" + std::to_string(number); }

double median(Samples values);
double mean(const Samples& values);
double largest(const Samples& values);
// The 0th, 5th, ... 100th percentiles.
Samples percentiles(Samples values);

void check(cudaError_t status);
int attribute(cudaDeviceAttr which);
inline int sm_count() { return attribute(cudaDevAttrMultiProcessorCount); }

constexpr size_t kArenaBytes = 1024 * MiB;
// Device memory that starts on a 2 MiB page and holds zeros when a probe starts.
char* arena();
// Where kernels leave their readings.
uint32_t* results();
Samples read_results(size_t count);
// Fills L2 with clean lines from outside the arena.
void evict_l2();

struct Shape {
  int blocks = 1, threads = 32;
  size_t shared = 0;
  int cluster = 0, carveout_percent = -1;
  bool is_dependent = false;  // a programmatic dependent launch
  cudaStream_t stream = cudaStreamPerThread;
};
// With this much shared memory, an SM holds one block.
constexpr size_t kWholeSm = 200 * KiB;

template <class... Parameters, class... Arguments>
void enqueue(void (*kernel)(Parameters...), Shape shape, Arguments... arguments) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shape.shared)));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, shape.carveout_percent));
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{dim3(shape.blocks), dim3(shape.threads), shape.shared, shape.stream, attributes, 0};
  if (shape.cluster) {
    attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {unsigned(shape.cluster), 1, 1};
  }
  if (shape.is_dependent) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <class Kernel, class... Arguments>
void run(Kernel kernel, Shape shape, Arguments... arguments) {
  enqueue(kernel, shape, arguments...);
  check(cudaDeviceSynchronize());
}

// A launch that `ncu --profile-from-start off` sees. The reading "NAME.launch" is its ID in that tool's output.
void report_profiled_launch(const std::string& name);
template <class Kernel, class... Arguments>
void run_profiled(const std::string& name, Kernel kernel, Shape shape, Arguments... arguments) {
  check(cudaProfilerStart());
  run(kernel, shape, arguments...);
  check(cudaProfilerStop());
  report_profiled_launch(name);
}

using Work = std::function<void()>;

// Work that launches, as one graph, what `work` enqueues.
inline Work as_graph(const Work& work) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  work();
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphDestroy(graph));
  return [owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
    check(cudaGraphLaunch(owner.get(), cudaStreamPerThread));
  };
}

// GPU time of what `work` enqueues, which waits behind a spinning kernel so that the host's speed does not count.
void hold_stream();
template <class Work>
double nanoseconds_of(Work work) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  hold_stream();
  check(cudaEventRecord(start, cudaStreamPerThread));
  work();
  check(cudaEventRecord(stop, cudaStreamPerThread));
  check(cudaDeviceSynchronize());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds * 1e6;
}
