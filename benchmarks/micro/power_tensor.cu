// Loads for the cost of the tensor cores and of their operands. Those on every SM reach the power limit, and show how
// the voltage follows the clock.
#include "power.h"
#include "wgmma.cuh"

namespace {

constexpr uint32_t kStageBytes = 32 * KiB, kStages = 4;

DEVICE void load_stages(const uint4* source, uint32_t stages) {
  for (uint32_t i = threadIdx.x; i < stages * kStageBytes / 16; i += blockDim.x)
    reinterpret_cast<uint4*>(shared_words)[i] = source[i];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

// With `streamed_bytes`, TMA meanwhile brings that much for each turn into a stage that is not multiplied.
template <class Form>
__global__ void __launch_bounds__(256)
    multiply_tiles(const uint4* source, uint4* target, int turns, uint32_t streamed_bytes, uint32_t footprint) {
  const uint32_t barrier = shared_base() + kStages * kStageBytes;
  if (threadIdx.x == 0) init_barrier(barrier, 1);
  load_stages(source, 2);
  uint4 fragments[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) fragments[i] = reinterpret_cast<uint4*>(shared_words)[i * 256 + threadIdx.x];
  Form::declare();
  wgmma_begin();
  Form::template issue<0>(tile_descriptor(), fragments[0]);
  wgmma_finish();
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    if (streamed_bytes != 0 && threadIdx.x < 32) {
      const uint32_t offset = (turn * gridDim.x + blockIdx.x) * streamed_bytes & (footprint - 1);
      if (elected()) {
        arrive_expecting(barrier, streamed_bytes);
        load_bulk(shared_base() + 2 * kStageBytes, source + offset / 16, streamed_bytes, barrier);
      }
    }
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < 16; ++i)
      Form::issue(tile_descriptor() + i % 4 * 2 + i / 4 % 2 * kStageBytes / 16, fragments[i % 4]);
    wgmma_finish();
    if (streamed_bytes != 0 && threadIdx.x < 32) wait(barrier, turn & 1);
  }
  target[blockIdx.x * blockDim.x + threadIdx.x].x = __float_as_uint(first_sum());
}

// A warp's 64 x 32 tile, with its fragments from shared memory for each turn or only once.
template <bool reloads>
__global__ void __launch_bounds__(256) multiply_fragments(const uint4* source, uint4* target, int turns) {
  load_stages(source, 1);
  uint4 fragments[6];
  float sums[16][4] = {};
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < 6 && (reloads || turn == 0); ++i) {
      uint4& f = fragments[i];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(f.x), "=r"(f.y), "=r"(f.z), "=r"(f.w)
                   : "r"(shared_base() + turn % 8 * 4096 + i * 512 + threadIdx.x % 32 * 16));
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const uint4 b = fragments[4 + i % 4 / 2];
      mma_bf16(sums[i], fragments[i / 4], i % 2 ? b.z : b.x, i % 2 ? b.w : b.y);
    }
  }
  float total = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) total += sums[i / 4][i % 4];
  target[blockIdx.x * blockDim.x + threadIdx.x].x = __float_as_uint(total);
}

__global__ void __launch_bounds__(256) multiply_doubles(const uint4* source, uint4* target, int turns) {
  double operands[16], sums[8][4] = {};
#pragma unroll
  for (int i = 0; i < 16; ++i) operands[i] = reinterpret_cast<const double*>(source)[i * 256 + threadIdx.x];
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const double *a = operands + i / 4 * 4, *b = operands + 8 + i % 4 * 2;
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+d"(sums[i][0]), "+d"(sums[i][1]), "+d"(sums[i][2]), "+d"(sums[i][3])
          : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
    }
  }
  double total = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) total += sums[i / 4][i % 4];
  reinterpret_cast<double*>(target)[blockIdx.x * blockDim.x + threadIdx.x] = total;
}

WGMMA_FORM(Fp16Shared256, "m64n256k16.f32.f16.f16", REGISTERS_128, "%0", ", 0, 0")

struct Feed {
  uint32_t bytes_a_turn = 0, footprint = 8 * MiB;
};

template <class Form>
PowerLoad wgmma_load(const char* name, int blocks, int turns, Element element = Element::bf16, Feed feed = {}) {
  return {.name = name,
          .enqueue =
              [=](const uint4* source, uint4* target) {
                enqueue(multiply_tiles<Form>, {blocks, 256, kWholeSm}, source, target, turns, feed.bytes_a_turn,
                        feed.footprint);
              },
          .element = element,
          .stays_in_l2 = feed.bytes_a_turn != 0 && feed.footprint < 64 * MiB,
          .may_reach_limit = blocks == sm_count()};
}

PowerLoad mma_load(const char* name, void (*kernel)(const uint4*, uint4*, int), int turns, Element element) {
  return {name,
          [=](const uint4* source, uint4* target) {
            enqueue(kernel, {sm_count() / 2, 256, kWholeSm}, source, target, turns);
          },
          element};
}

}  // namespace

PowerLoads tensor_loads() {
  const int sms = sm_count(), half = sms / 2;
  PowerLoad wide = wgmma_load<Shared256>("wgmma_256", half, 20);
  PowerLoad whole_chip = wgmma_load<Shared256>("wgmma_256_all_sms", sms, 30);
  for (PowerLoad* const load : {&wide, &whole_chip})
    load->values.insert(load->values.end(), {Values::small, Values::rectified});
  return {wide,
          wgmma_load<Shared64>("wgmma_64", half, 60),
          wgmma_load<Registers128>("wgmma_registers", half, 40),
          wgmma_load<Fp16Shared256>("wgmma_fp16", half, 20, Element::fp16),
          wgmma_load<Fp8Shared128>("wgmma_fp8", half, 40, Element::e4m3),
          wgmma_load<Tf32Shared128>("wgmma_tf32", half, 40, Element::fp32),
          wgmma_load<Shared128>("wgmma_fed", half, 30, Element::bf16, {64 * KiB}),
          whole_chip,
          wgmma_load<Shared128>("wgmma_fed_all_sms", sms, 40, Element::bf16, {32 * KiB}),
          wgmma_load<Fp16Shared256>("wgmma_fed_from_dram_all_sms", sms, 24, Element::fp16, {32 * KiB, 128 * MiB}),
          mma_load("mma", multiply_fragments<false>, 300, Element::bf16),
          mma_load("mma_ldmatrix", multiply_fragments<true>, 300, Element::bf16),
          mma_load("mma_fp64", multiply_doubles, 120, Element::fp64)};
}
