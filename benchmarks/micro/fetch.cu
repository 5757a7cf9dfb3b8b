// First touches of code and constants. Under Nsight Compute's cache flush they come from DRAM.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kLines = 256, kJumps = 21, kConstantSteps = 48;

template <int instructions>
DEVICE void fill(float (&x)[6]) {
#pragma unroll
  for (int i = 0; i < instructions; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x[i % 6]));
}

DEVICE void save_stamps(int count, const float (&x)[6], uint32_t* out) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) out[blockIdx.x * count + i] = shared_words[i + 1] - shared_words[i];
  if (x[0] + x[1] + x[2] + x[3] + x[4] + x[5] == 12345) out[0] = 0;
}

// Eight instructions, which is one line, between two stamps.
__global__ void straight_line(uint32_t* out) {
  const float seed = __uint_as_float(now());
  float x[6] = {seed, seed + 1, seed + 2, seed + 3, seed + 4, seed + 5};
#pragma unroll
  for (int line = 0; line <= kLines; ++line) {
    store_shared(shared_base() + 4 * line, now());
    fill<6>(x);
  }
  save_stamps(kLines, x, out);
}

template <int jump>
DEVICE void jump_from(float (&x)[6], bool never) {
  store_shared(shared_base() + 4 * jump, now());
  if constexpr (jump < kJumps) {
    if (never) fill<8 * (128 >> jump / 3)>(x);
    jump_from<jump + 1>(x, never);
  }
}

// Three jumps over each of 128, 64, ... 2 lines.
__global__ void far_jumps(uint32_t* out) {
  const float seed = __uint_as_float(now());
  float x[6] = {seed, seed + 1, seed + 2, seed + 3, seed + 4, seed + 5};
  jump_from<0>(x, sm_id() == 9999);
  save_stamps(kJumps, x, out);
}

struct Table {
  uint32_t words[(kConstantSteps + 1) * 16];
};
__constant__ Table bank_three;

// One word of each 64 bytes, through LDC.
template <bool parameter>
__global__ void constant_walk(uint32_t* out, const __grid_constant__ Table table) {
#pragma unroll 1
  for (int i = 0; i <= kConstantSteps; ++i) {
    store_shared(shared_base() + 4 * i, now());
    store_shared(shared_base() + 1024, (parameter ? table : bank_three).words[i * 16 + threadIdx.x]);
  }
  save_stamps(kConstantSteps, {}, out);
}

// Through ULDC: six lines in a row, then every fourth line further on. The code is short, and a wait lets it arrive
// first.
constexpr int kOperandSteps = 10;
template <bool parameter>
__global__ void operand_walk(uint32_t* out, const __grid_constant__ Table table) {
  float x[6] = {__uint_as_float(now())};
  spin(4000);
#pragma unroll
  for (int i = 0; i <= kOperandSteps; ++i) {
    store_shared(shared_base() + 4 * i, now());
    const uint32_t word = (parameter ? table : bank_three).words[i < 6 ? i * 16 : i * 64];
    asm volatile("fma.rn.f32 %0, %0, %1, %0;" : "+f"(x[0]) : "f"(__uint_as_float(word)));
  }
  save_stamps(kOperandSteps, x, out);
}

template <class Kernel, class... Arguments>
void report_steps(const std::string& name, int steps, Kernel kernel, Arguments... arguments) {
  for (const int blocks : {1, sm_count()}) {
    const std::string scope = name + (blocks == 1 ? ".sm" : ".chip");
    const Shape shape{blocks, 1, 4 * KiB};
    run(kernel, shape, results(), arguments...);
    run_profiled(scope, kernel, shape, results(), arguments...);
    const Samples all = read_results(blocks * steps);
    Samples by_step(steps);
    for (int i = 0; i < blocks * steps; ++i) by_step[i % steps] += all[i];
    for (double& sum : by_step) sum = int(sum / blocks + 0.5);
    report(scope, by_step);
  }
}

const Probe probe("fetch", [] {
  report_steps("straight_line", kLines, straight_line);
  report_steps("far_jumps", kJumps, far_jumps);
  report_steps("parameter_operand", kOperandSteps, operand_walk<true>, Table{});
  report_steps("constant_operand", kOperandSteps, operand_walk<false>, Table{});
  report_steps("parameter_indexed", kConstantSteps, constant_walk<true>, Table{});
  report_steps("constant_indexed", kConstantSteps, constant_walk<false>, Table{});
});

}  // namespace
