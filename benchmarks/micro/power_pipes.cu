// Loads for the cost of launches, of SMs that wait, and of each arithmetic pipe.
#include <cuda_bf16.h>

#include "device.cuh"
#include "power.h"

namespace {

constexpr int kSide = 6;

struct Ffma {
  using Value = float;
  static DEVICE void apply(float& sum, float a, float b) { sum = fmaf(a, b, sum); }
};

struct Fadd {
  using Value = float;
  static DEVICE void apply(float& sum, float a, float) { sum += a; }
};

struct Hfma {
  using Value = __nv_bfloat162;
  static DEVICE void apply(Value& sum, Value a, Value b) { sum = __hfma2(a, b, __hneg2(sum)); }
};

struct Dfma {
  using Value = double;
  static DEVICE void apply(double& sum, double a, double b) { sum = fma(a, b, sum); }
};

struct Imad {
  using Value = uint32_t;
  static DEVICE void apply(uint32_t& sum, uint32_t a, uint32_t b) { sum = sum * a + b; }
};

struct Logic {
  using Value = uint32_t;
  static DEVICE void apply(uint32_t& sum, uint32_t a, uint32_t b) { sum = __funnelshift_l(sum, a, 7) ^ (sum & b); }
};

struct Exponential {
  using Value = float;
  static DEVICE void apply(float& sum, float a, float b) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(sum) : "f"(fmaf(-fabsf(a), sum, b)));
  }
};

// A tile of sums of products, as the inner loop of a matrix product on that pipe.
template <class Operation>
__global__ void outer_products(const uint4* source, uint4* target, int turns, int lanes) {
  using Value = typename Operation::Value;
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  Value operands[2 * kSide], sums[kSide * kSide];
#pragma unroll
  for (int i = 0; i < 2 * kSide; ++i)
    operands[i] = reinterpret_cast<const Value*>(source)[i * blockDim.x + threadIdx.x];
  if (threadIdx.x % 32 >= lanes) return;
#pragma unroll
  for (int i = 0; i < kSide * kSide; ++i) sums[i] = reinterpret_cast<const Value*>(source)[i * 32 + threadIdx.x];
#pragma unroll 2
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < kSide * kSide; ++i) Operation::apply(sums[i], operands[i / kSide], operands[kSide + i % kSide]);
  }
#pragma unroll
  for (int i = 1; i < kSide * kSide; ++i) Operation::apply(sums[0], sums[i], sums[i]);
  reinterpret_cast<Value*>(target)[thread] = sums[0];
}

// One warp follows a chain of dependent instructions, and the others wait for it.
__global__ void wait_for_chain(const uint4* source, uint4* target, int turns) {
  if (threadIdx.x < 32) {
    uint32_t word = source[threadIdx.x].x;
#pragma unroll 4
    for (int turn = 0; turn < turns; ++turn) word = __shfl_xor_sync(~0U, word, 1) + turn;
    target[blockIdx.x].x = word;
  }
  __syncthreads();
}

// Indices, as most integer work is: few of their bits change, whatever the data.
__global__ void compute_indices(const uint4* source, uint4* target, int turns, uint32_t width) {
  uint32_t sum = source[threadIdx.x].x & 0xff;
#pragma unroll 4
  for (uint32_t turn = 0, index = blockIdx.x * blockDim.x + threadIdx.x; turn < turns; ++turn, index += width) {
    const uint32_t row = __umulhi(index, 0x55555556) >> 3, column = index - row * width;
    sum += column < turn ? row * 8 + column : column;
  }
  target[blockIdx.x * blockDim.x + threadIdx.x].x = sum;
}

__global__ void touch_one_line(const uint4* source, uint4* target) {
  if (blockIdx.x == 0 && threadIdx.x < 8) target[threadIdx.x] = source[threadIdx.x];
}

template <class Operation>
PowerLoad pipe_load(const char* name, Element element, int turns, int threads = 256, int lanes = 32) {
  return {name,
          [=](const uint4* source, uint4* target) {
            enqueue(outer_products<Operation>, {sm_count(), threads}, source, target, turns, lanes);
          },
          element};
}

template <class... Parameters, class... Arguments>
PowerLoad without_data(const char* name, void (*kernel)(Parameters...), Shape shape, Arguments... arguments) {
  return {name,
          [=](const uint4* source, uint4* target) { enqueue(kernel, shape, source, target, arguments...); },
          Element::bf16,
          {Values::zeros}};
}

}  // namespace

PowerLoads pipe_loads() {
  const int sms = sm_count();
  PowerLoad indices = without_data("indices", compute_indices, {sms, 512}, 400, 24U);
  indices.values.push_back(Values::normal);
  PowerLoad ffma = pipe_load<Ffma>("ffma", Element::fp32, 200);
  ffma.values.push_back(Values::small);
  return {without_data("one_block", touch_one_line, {1, 32}),
          without_data("short_blocks", touch_one_line, {sms * 8, 256}),
          without_data("one_sm", wait_for_chain, {1, 32}, 600),
          without_data("one_warp_each", wait_for_chain, {sms, 32}, 600),
          without_data("waiting_warps", wait_for_chain, {sms, 1024}, 600),
          indices,
          ffma,
          pipe_load<Ffma>("ffma_8_lanes", Element::fp32, 200, 256, 8),
          pipe_load<Fadd>("fadd", Element::fp32, 300, 128),
          pipe_load<Hfma>("hfma", Element::bf16, 150),
          pipe_load<Dfma>("dfma", Element::fp64, 120),
          pipe_load<Imad>("imad", Element::fp32, 120),
          pipe_load<Logic>("logic", Element::fp32, 60),
          pipe_load<Exponential>("exponential", Element::fp32, 40)};
}
