// The PTX of Hopper's asynchronous work, for the kernels that test `warpglass check`.
#pragma once

#include <cstdint>

// All take the same arrays, of 65,536 elements each: `out` and `flags` start as zeros.
#define KERNEL(name, ...) extern "C" __global__ void __VA_ARGS__ name(const float* in, float* out, int* flags)

constexpr int kThreads = 128;
constexpr int kTileBytes = kThreads * sizeof(float);

// A thread of another warp.
__device__ inline int partner() { return (threadIdx.x + 37) % kThreads; }
__device__ inline uint32_t address_of(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ inline uint32_t address_in(int rank, const void* shared) {
  uint32_t address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(address_of(shared)), "r"(rank));
  return address;
}

struct Mbarrier {
  __device__ void init(int count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address_of(this)), "r"(count) : "memory");
  }
  __device__ void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address_of(this)) : "memory"); }
  __device__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address_of(this)) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address_of(this)), "r"(bytes) : "memory");
  }
  __device__ void wait(int phase) {
    asm volatile("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again;}" ::"r"(
                     address_of(this)),
                 "r"(phase & 1)
                 : "memory");
  }

  uint64_t state;
};

__device__ inline void copy_async(float* shared, const float* global) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address_of(shared)), "l"(global) : "memory");
}
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int kLeft>
__device__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLeft) : "memory");
}

__device__ inline void load_tile(float* shared, const float* global, Mbarrier& full) {
  full.arrive_expecting(kTileBytes);
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   address_of(shared)),
               "l"(global), "n"(kTileBytes), "r"(address_of(&full))
               : "memory");
}
__device__ inline void store_tile(float* global, const float* shared) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(global),
               "r"(address_of(shared)), "n"(kTileBytes)
               : "memory");
}
template <int kLeft>
__device__ void wait_until_tiles_are_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kLeft) : "memory");
}
__device__ inline void wait_until_tiles_are_written() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }
__device__ inline void fence_shared_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void fence_global_proxy() { asm volatile("fence.proxy.async.global;" ::: "memory"); }
__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// sum += A (64 by 8) times B (8 by 8), in TF32 and unswizzled, as one group.
__device__ inline void multiply(float (&sum)[4], const float* a, const float* b) {
  const auto descriptor = [](const float* matrix) { return address_of(matrix) >> 4 | 8ULL << 16 | 16ULL << 32; };
  asm volatile(
      "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %5, 1, 1, 1; "
      "wgmma.commit_group.sync.aligned;"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "l"(descriptor(a)), "l"(descriptor(b))
      : "memory");
}
__device__ inline void wait_for_products(float (&sum)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])::"memory");
}
