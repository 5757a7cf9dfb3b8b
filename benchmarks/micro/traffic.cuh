// Chosen SMs access global memory as fast as they can, in a given pattern.
#pragma once

#include <algorithm>

#include "device.cuh"
#include "probe.h"
#include "topology.h"

enum class Op { kLoad16, kLoad4, kCachedLoad16, kCachedLoad4, kStore16, kStore4, kReduce, kReduceFloat, kAtomic };

struct Pattern {
  uint32_t lane_stride;     // bytes between two lanes, or two groups of lanes
  uint32_t warp_stride;     // bytes between two instructions
  uint32_t window;          // bytes, a power of two, in which an SM's accesses wrap around
  uint32_t sharers = 1;     // neighbouring SMs that use one window
  uint32_t head_start = 0;  // bytes by which each of those is ahead of the last
  uint32_t group = 1;       // lanes that access consecutive 16 bytes
  uint32_t steps = 512;     // instructions of each warp
};

// Each SM's place in a list, or -1.
struct Ranks {
  explicit Ranks(const Sms& sms) {
    std::fill_n(of_sm, 256, -1);
    for (size_t rank = 0; rank < sms.size(); ++rank) of_sm[sms[rank]] = rank;
  }

  int16_t of_sm[256];
};

template <Op op>
DEVICE uint32_t perform(char* address) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  if (op == Op::kLoad16)
    asm volatile("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(address));
  if (op == Op::kCachedLoad16)
    asm volatile("ld.global.ca.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(address));
  if (op == Op::kLoad4) asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(a) : "l"(address));
  if (op == Op::kCachedLoad4) asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(a) : "l"(address));
  if (op == Op::kStore16) asm volatile("st.global.v4.u32 [%0], {0,0,0,0};" ::"l"(address));
  if (op == Op::kStore4) asm volatile("st.global.u32 [%0], 0;" ::"l"(address));
  if (op == Op::kReduce) asm volatile("red.global.add.u32 [%0], %1;" ::"l"(address), "r"(threadIdx.x));
  if (op == Op::kReduceFloat) asm volatile("red.global.add.f32 [%0], 0f3f800000;" ::"l"(address));
  if (op == Op::kAtomic) asm volatile("atom.global.add.u32 %0, [%1], %2;" : "=r"(a) : "l"(address), "r"(threadIdx.x));
  return a ^ b ^ c ^ d;
}

template <Op op>
__global__ void __launch_bounds__(1024, 1)
    make_traffic(char* base, Pattern pattern, const __grid_constant__ Ranks ranks, uint32_t* out) {
  const int rank = ranks.of_sm[sm_id()];
  // Staying a while keeps a second block off this SM.
  spin(3000);
  if (rank < 0) return;
  const uint32_t lane = threadIdx.x % 32, advance = blockDim.x / 32 * pattern.warp_stride;
  char* window = base + size_t(rank / pattern.sharers) * max(pattern.window, 4096 + 256);
  uint32_t offset = rank % pattern.sharers * pattern.head_start + threadIdx.x / 32 * pattern.warp_stride +
                    lane / pattern.group * pattern.lane_stride + lane % pattern.group * 16;
  uint32_t sum = 0;
  __syncthreads();
  const uint32_t start = now();
#pragma unroll 1
  for (uint32_t step = 0; step < pattern.steps; step += 8) {
    uint32_t values[8];
#pragma unroll
    for (int i = 0; i < 8; ++i, offset += advance) values[i] = perform<op>(window + (offset & (pattern.window - 1)));
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += values[i];
  }
  if (sum == 0x12345678) out[1024] = sum;
  if (op >= Op::kStore16) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) out[rank] = now() - start;
}

// Warp instructions a cycle over all of `sms`, by the slowest of them.
template <Op op>
double rate_once(const Sms& sms, Pattern pattern, int threads = 1024, size_t shared = 0) {
  run(make_traffic<op>, {sm_count(), threads, shared}, arena(), pattern, Ranks(sms), results());
  return double(sms.size()) * (threads / 32) * pattern.steps / largest(read_results(sms.size()));
}

template <Op op>
double warm_rate(const Sms& sms, Pattern pattern, int threads = 1024, size_t shared = 0) {
  rate_once<op>(sms, pattern, threads, shared);
  return rate_once<op>(sms, pattern, threads, shared);
}

inline Sms first(const Sms& sms, size_t count) { return {sms.begin(), sms.begin() + std::min(count, sms.size())}; }
