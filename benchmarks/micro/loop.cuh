// Times one step, repeated in a warm loop by the warps of one block.
#pragma once

#include "device.cuh"
#include "probe.h"

// One dependence chain. `word` starts as an address in shared memory, where each 512 bytes hold the address of their
// start.
struct Chain {
  uint32_t word, other;
  float real;
  double wide;
  float sums[4];
  uint32_t fragment[4];
};

constexpr int kLoopRounds = 8, kLoopSteps = 128;

template <int chains, class Step>
__global__ void __launch_bounds__(512, 1) repeat_step(Step step, uint32_t* out) {
  for (uint32_t i = threadIdx.x; i < 8192; i += blockDim.x) shared_words[i] = shared_base() + i / 128 * 512;
  Chain chain[chains];
  for (int i = 0; i < chains; ++i) {
    const uint32_t seed = now() + threadIdx.x;
    chain[i] = {shared_base() + threadIdx.x % 32 * 16 + 512 * i, seed, float(seed), double(seed), {float(seed)}};
    for (int k = 0; k < 4; ++k) chain[i].fragment[k] = i ? chain[0].fragment[k] : now() % 1024;
  }
  uint32_t cycles = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const uint32_t start = now();
#pragma unroll 1
    for (int round = 0; round < kLoopRounds; ++round) {
#pragma unroll
      for (int i = 0; i < kLoopSteps; ++i) step(chain[i % chains]);
    }
    cycles = now() - start;
  }
  out[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = cycles;
  for (const Chain& c : chain) {
    if (c.word + c.other + c.real + c.wide + c.sums[0] + c.sums[1] + c.sums[2] + c.sums[3] == 0.25) out[1024] = 0;
  }
}

template <int chains, class Step>
Samples step_cycles_by_warp(int warps, Step step, int cluster = 0) {
  run(repeat_step<chains, Step>, {cluster ? cluster : 1, 32 * warps, 32 * KiB, cluster}, step, results());
  Samples cycles = read_results(warps);
  for (double& each : cycles) each /= kLoopRounds * kLoopSteps;
  return cycles;
}

template <int chains = 1, class Step>
double step_cycles(int warps, Step step, int cluster = 0) {
  return largest(step_cycles_by_warp<chains>(warps, step, cluster));
}

// Cycles of a dependent step, between independent steps of one warp, and between those of a busy sub-core.
template <class Step>
void report_step(const std::string& name, Step step) {
  report(name + ".latency", step_cycles<1>(1, step));
  report(name + ".warp_interval", step_cycles<8>(1, step));
  report(name + ".interval", step_cycles<8>(16, step) / 4);
}

#define STEP(...) [=] __device__([[maybe_unused]] Chain& c) { __VA_ARGS__; }
