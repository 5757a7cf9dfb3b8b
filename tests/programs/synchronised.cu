// Correct kernels, for 4 blocks of 128 threads. Each needs every one of its barriers, waits and fences.
#include "async.cuh"

constexpr int kSteps = 6;

__device__ int element(int step = 0) { return (blockIdx.x * kSteps + step) * kThreads + threadIdx.x; }

KERNEL(rotate_tiles) {
  __shared__ float tile[kThreads];
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    tile[threadIdx.x] = in[element(step)];
    __syncthreads();
    out[element(step)] = tile[partner()];
    __syncthreads();
  }
}

KERNEL(prefix_sums) {
  __shared__ float sums[kThreads];
  float sum = in[element()];
  for (int distance = 1; distance < kThreads; distance *= 2) {
    if (distance != 1) __syncthreads();
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= distance) sum += sums[threadIdx.x - distance];
  }
  out[element()] = sum;
}

KERNEL(exchange_in_global_memory) {
  out[element()] = in[element()];
  __syncthreads();
  out[element(1)] = out[element() - threadIdx.x + partner()];
}

KERNEL(named_barriers) {
  __shared__ float tile[kThreads / 2];
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    if (threadIdx.x < kThreads / 2) {
      if (step != 0) asm volatile("bar.sync 2, 128;" ::: "memory");
      tile[threadIdx.x] = in[element(step)];
      asm volatile("bar.arrive 1, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 128;" ::: "memory");
      out[element(step)] = tile[threadIdx.x - kThreads / 2];
      if (step + 1 != kSteps) asm volatile("bar.arrive 2, 128;" ::: "memory");
    }
  }
}

KERNEL(copy_groups) {
  __shared__ float tiles[2][kThreads];
  copy_async(&tiles[0][threadIdx.x], &in[element()]);
  commit_copies();
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    if (step + 1 != kSteps) copy_async(&tiles[(step + 1) % 2][threadIdx.x], &in[element(step + 1)]);
    commit_copies();
    wait_for_copies<1>();
    __syncthreads();
    out[element(step)] = tiles[step % 2][partner()];
    __syncthreads();
  }
}

KERNEL(copies_on_an_mbarrier) {
  __shared__ float tile[kThreads];
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) full.init(kThreads);
  __syncthreads();
  copy_async(&tile[threadIdx.x], &in[element()]);
  full.arrive_after_copies();
  full.wait(0);
  out[element()] = tile[partner()];
}

KERNEL(bulk_load_ring) {
  __shared__ alignas(16) float tiles[2][kThreads];
  __shared__ Mbarrier full[2], empty[2];
  if (threadIdx.x < 2) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(kThreads - 32);
  }
  __syncthreads();
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    const int slot = step % 2;
    if (threadIdx.x == 0) {
      empty[slot].wait(step / 2 + 1);
      load_tile(tiles[slot], &in[element(step)], full[slot]);
    } else if (threadIdx.x >= 32) {
      full[slot].wait(step / 2);
      out[element(step)] = tiles[slot][partner()];
      fence_shared_proxy();
      empty[slot].arrive();
    }
  }
}

KERNEL(bulk_store_ring) {
  __shared__ alignas(16) float tiles[2][kThreads];
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    if (threadIdx.x == 0) wait_until_tiles_are_read<1>();
    __syncthreads();
    tiles[step % 2][threadIdx.x] = in[element(step)];
    fence_shared_proxy();
    __syncthreads();
    if (threadIdx.x == 0) store_tile(&out[element(step)], tiles[step % 2]);
  }
  if (threadIdx.x == 0) wait_until_tiles_are_read<0>();
}

KERNEL(bulk_copies_through_global_memory) {
  __shared__ alignas(16) float tile[kThreads];
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) full.init(1);
  out[element()] = in[element()];
  fence_global_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    load_tile(tile, &out[element()], full);
    full.wait(0);
    store_tile(&out[element(1)], tile);
    wait_until_tiles_are_written();
  }
  __syncthreads();
  out[element(2)] = out[element(1)];
}

KERNEL(products) {
  __shared__ alignas(128) float a[4][kThreads], b[kThreads];
  float sum[4] = {};
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    for (float* const rows : {a[0], a[1], a[2], a[3], b}) rows[threadIdx.x] = in[element(step)];
    fence_shared_proxy();
    __syncthreads();
    multiply(sum, a[0], b);
    wait_for_products(sum);
    for (float& part : sum) part *= 0.5F;
  }
  out[element()] = sum[0] + sum[1] + sum[2] + sum[3];
}

KERNEL(exchange_in_a_cluster, __cluster_dims__(2)) {
  __shared__ float tile[kThreads];
  tile[threadIdx.x] = in[element()];
  sync_cluster();
  float value = 0;
  asm volatile("ld.shared::cluster.f32 %0, [%1];" : "=f"(value) : "r"(address_in(~blockIdx.x & 1, &tile[partner()])));
  out[element()] = value;
  sync_cluster();
}

KERNEL(stores_to_another_block, __cluster_dims__(2)) {
  __shared__ float tile[kThreads];
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) full.init(1);
  sync_cluster();
  const int other = ~blockIdx.x & 1;
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %1, [%2];" ::"r"(
                   address_in(other, &tile[partner()])),
               "f"(in[element()]), "r"(address_in(other, &full))
               : "memory");
  if (threadIdx.x == 0) full.arrive_expecting(kTileBytes);
  full.wait(0);
  out[element()] = tile[threadIdx.x];
}

KERNEL(last_block_sums) {
  __shared__ bool is_last;
  out[element()] = in[element()];
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    int ticket = 0;
    asm volatile("atom.acquire.gpu.add.s32 %0, [%1], 1;" : "=r"(ticket) : "l"(flags) : "memory");
    is_last = ticket + 1 == gridDim.x;
    if (is_last) *flags = 0;
  }
  __syncthreads();
  for (int block = 0; is_last && block < gridDim.x; ++block)
    out[element(1)] += out[block * kSteps * kThreads + partner()];
}

KERNEL(chain_of_blocks) {
  for (int ready = blockIdx.x == 0; threadIdx.x == 0 && ready == 0;)
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(ready) : "l"(&flags[blockIdx.x]) : "memory");
  __syncthreads();
  out[element(kSteps)] = out[element() - threadIdx.x + partner()] + in[element()];
  __syncthreads();
  if (threadIdx.x == 0) asm volatile("st.release.gpu.s32 [%0], 1;" ::"l"(&flags[blockIdx.x + 1]) : "memory");
}

KERNEL(lock_of_the_grid) {
  if (threadIdx.x != 0) return;
  for (int held = 1; held != 0;)
    asm volatile("atom.acquire.gpu.exch.b32 %0, [%1], 1;" : "=r"(held) : "l"(flags) : "memory");
  *out += in[element()];
  __threadfence();
  atomicExch(flags, 0);
}

KERNEL(flag_in_shared_memory) {
  __shared__ float tile[32];
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int at = 0; at < 32; ++at) tile[at] = in[at];
    __threadfence_block();
    is_ready = 1;
  } else if (threadIdx.x >= 32) {
    for (int ready = 0; ready == 0;)
      asm volatile("ld.acquire.cta.shared.s32 %0, [%1];"
                   : "=r"(ready)
                   : "r"(address_of(const_cast<int*>(&is_ready)))
                   : "memory");
    out[element()] = tile[threadIdx.x % 32];
  }
}
