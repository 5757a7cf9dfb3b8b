// Single instructions that the compiler may neither drop nor move.
#pragma once

#include <cstdint>

#define DEVICE __device__ __forceinline__

extern __shared__ __align__(1024) uint32_t shared_words[];

DEVICE uint32_t now() {
  uint32_t cycles;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles)::"memory");
  return cycles;
}

DEVICE uint32_t now_ns() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return uint32_t(time);
}

DEVICE uint32_t sm_id() {
  uint32_t id;
  asm("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

DEVICE void spin(uint32_t cycles) {
  for (const uint32_t start = now(); now() - start < cycles;) {
  }
}

DEVICE uint32_t shared_base() { return uint32_t(__cvta_generic_to_shared(shared_words)); }

DEVICE void store_shared(uint32_t address, uint32_t value) {
  asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(address), "r"(value) : "memory");
}

DEVICE uint32_t load_shared(uint32_t address) {
  uint32_t value;
  asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
  return value;
}

DEVICE uint32_t in_block(uint32_t shared_address, uint32_t cluster_rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(shared_address) : "r"(cluster_rank));
  return shared_address;
}

// True in one lane of a full warp. The compiler then knows that a TMA command needs no loop over lanes.
DEVICE bool elected() {
  uint32_t chosen;
  asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p;}" : "=r"(chosen));
  return chosen;
}

DEVICE void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

DEVICE void init_barrier(uint32_t barrier, uint32_t count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(barrier), "r"(count)
               : "memory");
}

DEVICE void arrive(uint32_t barrier) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory"); }

DEVICE void arrive_expecting(uint32_t barrier, uint32_t bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

DEVICE bool try_wait(uint32_t barrier, uint32_t parity) {
  uint32_t done;
  asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
               : "=r"(done)
               : "r"(barrier), "r"(parity)
               : "memory");
  return done;
}

DEVICE void wait(uint32_t barrier, uint32_t parity) {
  while (!try_wait(barrier, parity)) {
  }
}

DEVICE void load_bulk(uint32_t shared_address, const void* source, uint32_t bytes, uint32_t barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address),
      "l"(source), "r"(bytes), "r"(barrier)
      : "memory");
}

DEVICE void mma_bf16(float* sums, uint4 a, uint32_t b_low, uint32_t b_high) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
}
