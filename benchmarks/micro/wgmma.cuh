// WGMMA forms. Their accumulators are PTX registers that C++ never sees, which spares operand lists 128 long.
#pragma once

#include "device.cuh"

#define REGISTERS_4(p) p "," p "a," p "b," p "c"
#define REGISTERS_8(p) REGISTERS_4(p) "," REGISTERS_4(p "d")
#define REGISTERS_16(p) REGISTERS_8(p) "," REGISTERS_8(p "e")
#define REGISTERS_32(p) REGISTERS_16(p) "," REGISTERS_16(p "f")
#define REGISTERS_64(p) REGISTERS_32(p) "," REGISTERS_32(p "g")
#define REGISTERS_128(p) REGISTERS_64(p) "," REGISTERS_64(p "h")

// `first` is operand A: "%0" for the shared-memory tile, or the registers of `a`.
#define WGMMA_FORM(Name, shape_and_types, REGISTERS, first, options)                           \
  struct Name {                                                                                \
    static DEVICE void declare() { asm volatile(".reg .f32 " REGISTERS("sum") ";"); }          \
    template <int accumulate = 1>                                                              \
    static DEVICE void issue(uint64_t tile, uint4 a) {                                         \
      asm volatile("wgmma.mma_async.sync.aligned." shape_and_types                             \
                   " {" REGISTERS("sum") "}, " first ", %0, %1, 1, 1" options ";" ::"l"(tile), \
                   "n"(accumulate), "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w));                   \
    }                                                                                          \
  };
#define WGMMA_BF16(n, REGISTERS)                                                  \
  WGMMA_FORM(Shared##n, "m64n" #n "k16.f32.bf16.bf16", REGISTERS, "%0", ", 0, 0") \
  WGMMA_FORM(Registers##n, "m64n" #n "k16.f32.bf16.bf16", REGISTERS, "{%2,%3,%4,%5}", ", 0")

WGMMA_BF16(8, REGISTERS_4)
WGMMA_BF16(32, REGISTERS_16)
WGMMA_BF16(64, REGISTERS_32)
WGMMA_BF16(128, REGISTERS_64)
WGMMA_BF16(256, REGISTERS_128)
WGMMA_FORM(Fp8Shared128, "m64n128k32.f32.e4m3.e4m3", REGISTERS_64, "%0", "")
WGMMA_FORM(Tf32Shared128, "m64n128k8.f32.tf32.tf32", REGISTERS_64, "%0", "")

DEVICE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_finish() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

DEVICE float first_sum() {
  float sum;
  asm volatile("mov.f32 %0, sum;" : "=f"(sum));
  return sum;
}

// The first 32 KiB of shared memory, with the 128-byte swizzle.
DEVICE uint64_t tile_descriptor() { return shared_base() >> 4 & 0x3fff | 1ull << 16 | 64ull << 32 | 1ull << 62; }

// Small finite bf16 values whose bits vary as real data's do, or zeros.
DEVICE void fill_tile(bool zeros) {
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < 8192; i += blockDim.x) {
    shared_words[i] = zeros ? 0 : (i * i * 2654435761u >> 7 ^ i * 2246822519u) & 0x81ff81ff | 0x3c003c00;
  }
  __syncthreads();
}
