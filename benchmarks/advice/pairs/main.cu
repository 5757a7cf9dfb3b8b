// With no argument, times every pair and prints CSV. With a pair's name, and perhaps `mended`, launches it twice.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>

#include "pair.h"

namespace {

constexpr int kLaunches = 20;
constexpr int kTrials = 15;

std::vector<void*> allocations;

std::map<std::string, Pair>& pairs() {
  static std::map<std::string, Pair> all;
  return all;
}

// Holds the stream, so that the host has queued all that follows.
__global__ void hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

std::function<void()> repeated(const Job& job, int launches, cudaStream_t stream) {
  const auto launch_all = [=] {
    for (int turn = 0; turn < launches; ++turn) job.launch(stream);
  };
  if (!job.as_graph) return launch_all;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch_all();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&instance, graph));
  return [=] { check(cudaGraphLaunch(instance, stream)); };
}

double median_ns(const std::function<void()>& work, cudaStream_t stream) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> milliseconds(kTrials);
  for (float& elapsed : milliseconds) {
    hold<<<1, 1, 0, stream>>>(8'000'000);
    check(cudaEventRecord(start, stream));
    work();
    check(cudaEventRecord(end, stream));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&elapsed, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[kTrials / 2] * 1e6;
}

struct Measurement {
  double period_ns, sum;
};

// The difference between a long and a short row of launches leaves out the events and the start of the graph.
Measurement measure(const Job& job, cudaStream_t stream) {
  job.launch(stream);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  std::vector<float> output(job.count);
  check(cudaMemcpy(output.data(), job.output, job.count * sizeof(float), cudaMemcpyDeviceToHost));
  const double extra_ns =
      median_ns(repeated(job, 2 + kLaunches, stream), stream) - median_ns(repeated(job, 2, stream), stream);
  for (void* const allocation : allocations) check(cudaFree(allocation));
  allocations.clear();
  return {extra_ns / kLaunches, std::accumulate(output.begin(), output.end(), 0.0)};
}

int time_all(cudaStream_t stream) {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("pair,cause,faulty_ns,mended_ns,gpu\n");
  int status = 0;
  for (const auto& [name, pair] : pairs()) {
    const Measurement faulty = measure(pair.prepare(false), stream);
    const Measurement mended = measure(pair.prepare(true), stream);
    std::printf("%s,%s,%.0f,%.0f,%s\n", name.c_str(), pair.cause.c_str(), faulty.period_ns, mended.period_ns,
                device.name);
    if (std::fabs(faulty.sum - mended.sum) < 1e-3 * std::fabs(faulty.sum)) continue;
    std::fprintf(stderr, "the twins of %s differ: %g and %g\n", name.c_str(), faulty.sum, mended.sum);
    status = 1;
  }
  return status;
}

}  // namespace

bool add_pair(const Pair& pair) { return pairs().emplace(pair.name, pair).second; }

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

void* upload(const void* content, size_t bytes) {
  check(cudaMalloc(&allocations.emplace_back(), bytes));
  check(cudaMemcpy(allocations.back(), content, bytes, cudaMemcpyHostToDevice));
  return allocations.back();
}

std::vector<float> random_floats(size_t count) {
  std::minstd_rand generator(count);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(generator() % 65536) / 65536;
  return values;
}

int main(int argc, char** argv) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  if (argc == 1) return time_all(stream);
  if (pairs().count(argv[1]) == 0) {
    std::fprintf(stderr, "there is no pair %s\n", argv[1]);
    return 2;
  }
  repeated(pairs().at(argv[1]).prepare(argc > 2), 2, stream)();
  check(cudaDeviceSynchronize());
}
