// Loads for the cost of shared memory, L1, the crossbar, L2 and DRAM.
#include "device.cuh"
#include "power.h"

namespace {

constexpr uint32_t kTileVectors = 2048;

DEVICE void mix(uint4& sum, uint4 value) { sum.x ^= value.x ^ value.y, sum.y ^= value.z ^ value.w; }
DEVICE void mix(uint4& sum, uint32_t value) { sum.x ^= value; }

DEVICE uint4 load_shared_vector(uint32_t address) {
  uint4 value;
  asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "r"(address));
  return value;
}

enum SharedAccess { kWideLoads, kNarrowLoads, kStores, kConflicts };

template <SharedAccess access>
__global__ void use_shared(const uint4* source, uint4* target, int turns) {
  for (uint32_t i = threadIdx.x; i < kTileVectors; i += blockDim.x)
    reinterpret_cast<uint4*>(shared_words)[i] = source[i];
  __syncthreads();
  uint4 sum = source[threadIdx.x];
  const uint32_t words[] = {sum.x, sum.y, sum.z, sum.w};
  const uint32_t address = shared_base() + threadIdx.x % 64 *
                                               (access == kWideLoads   ? 16
                                                : access == kConflicts ? 32
                                                                       : 4);
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (access == kWideLoads) mix(sum, load_shared_vector(address + i * 2048));
      if (access == kNarrowLoads || access == kConflicts) mix(sum, load_shared(address + i * 2048));
      if (access == kStores) store_shared(address + i * 2048, words[i % 4]);
    }
  }
  target[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

struct Stream {
  size_t bytes;  // of each array
  int passes = 1;
  int blocks = sm_count() * 2;
  int sharers = 1;  // neighbouring blocks that read the same lines
};

template <class Vector, int reads, int writes, bool cached>
__global__ void __launch_bounds__(512) stream(const uint4* source, uint4* target, Stream shape) {
  constexpr int kUnroll = 4;
  const auto* const from = reinterpret_cast<const Vector*>(source);
  const uint32_t count = shape.bytes / sizeof(Vector), tile = kUnroll * 512;
  uint4 sum = {};
  Vector values[kUnroll];
#pragma unroll
  for (int i = 0; i < kUnroll; ++i)
    values[i] = reads == 0 ? from[(blockIdx.x * kUnroll + i) * 512 + threadIdx.x] : Vector();
  for (int pass = 0; pass < shape.passes; ++pass) {
    for (uint32_t first = blockIdx.x / shape.sharers * tile; first < count; first += gridDim.x / shape.sharers * tile) {
      // The empty statement keeps the compiler from joining the passes.
      uint32_t at = first + threadIdx.x;
      asm volatile("" : "+r"(at)::"memory");
#pragma unroll
      for (int i = 0; i < reads * kUnroll; ++i) {
        const Vector* const address = from + at + i % kUnroll * 512 + i / kUnroll * count;
        const Vector value = cached ? __ldca(address) : __ldcg(address);
        if (i < writes * kUnroll)
          values[i % kUnroll] = value;
        else
          mix(sum, value);
      }
#pragma unroll
      for (int i = 0; i < writes * kUnroll; ++i) reinterpret_cast<Vector*>(target)[at + i * 512] = values[i];
    }
  }
  if (threadIdx.x == 0 && shape.passes == sum.x + 0x5bd1e995 * sum.y) target[blockIdx.x] = sum;
}

// Each group of lanes reads a piece somewhere else.
__global__ void gather(const uint4* source, uint4* target, uint32_t lanes_together, int turns) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x, pieces = kPowerArrayBytes / 16 / lanes_together;
  uint4 sum = {};
#pragma unroll 4
  for (int turn = 0; turn < turns; ++turn) {
    const uint32_t piece = (turn * gridDim.x * blockDim.x + thread) / lanes_together * 2654435761U & (pieces - 1);
    mix(sum, __ldcg(source + piece * lanes_together + thread % lanes_together));
  }
  target[thread].x = sum.x ^ sum.y;
}

__global__ void add_atomically(const uint4* source, uint4* target, int turns) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x, value = source[thread].x;
  for (int turn = 0; turn < turns; ++turn)
    atomicAdd(reinterpret_cast<uint32_t*>(target) + turn * gridDim.x * blockDim.x + thread, value);
}

template <SharedAccess access>
PowerLoad shared_load(const char* name, int turns) {
  return {name, [=](const uint4* source, uint4* target) {
            enqueue(use_shared<access>, {sm_count(), 512, kTileVectors * 16 + 2048}, source, target, turns);
          }};
}

template <int reads, int writes, class Vector = uint4, bool cached = false>
PowerLoad stream_load(const char* name, Stream shape) {
  return {.name = name,
          .enqueue =
              [=](const uint4* source, uint4* target) {
                enqueue(stream<Vector, reads, writes, cached>, {shape.blocks, 512}, source, target, shape);
              },
          .stays_in_l2 = writes != 0 || shape.bytes < 64 * MiB};
}

PowerLoad gather_load(const char* name, uint32_t piece_bytes, int turns) {
  return {name, [=](const uint4* source, uint4* target) {
            enqueue(gather, {sm_count() * 4, 512}, source, target, piece_bytes / 16, turns);
          }};
}

}  // namespace

PowerLoads memory_loads() {
  const int sms = sm_count();
  PowerLoad dram_read = stream_load<1, 0>("dram_read", {.bytes = 192 * MiB});
  PowerLoad l2_read = stream_load<1, 0>("l2_read", {.bytes = 12 * MiB, .passes = 6});
  for (PowerLoad* const load : {&dram_read, &l2_read}) load->values.push_back(Values::small);
  return {shared_load<kWideLoads>("shared_wide", 24),
          shared_load<kNarrowLoads>("shared_narrow", 80),
          shared_load<kStores>("shared_stores", 80),
          shared_load<kConflicts>("shared_conflicts", 12),
          stream_load<1, 0, uint4, true>("l1_read", {.bytes = 64 * KiB, .passes = 40, .blocks = sms, .sharers = sms}),
          l2_read,
          stream_load<1, 0>("l2_read_together", {.bytes = 1 * MiB, .blocks = sms, .sharers = sms}),
          stream_load<0, 1>("l2_write", {.bytes = 8 * MiB, .passes = 5}),
          stream_load<1, 1, uint32_t, true>("l2_copy_words", {.bytes = 6 * MiB, .passes = 3, .blocks = sms * 4}),
          dram_read,
          stream_load<1, 0>("dram_read_few_sms", {.bytes = 96 * MiB, .blocks = sms / 8}),
          stream_load<0, 1>("dram_write", {.bytes = 128 * MiB}),
          stream_load<1, 1>("dram_copy", {.bytes = 96 * MiB}),
          stream_load<2, 1, uint32_t, true>("dram_add_words", {.bytes = 48 * MiB, .blocks = sms * 4}),
          gather_load("gather_64", 64, 20),
          gather_load("gather_256", 256, 28),
          {.name = "atomics",
           .enqueue =
               [=](const uint4* source, uint4* target) {
                 enqueue(add_atomically, {sms * 2, 512}, source, target, 20);
               },
           .stays_in_l2 = true}};
}
