// Kernels with one mistake each, of the kinds that removing a barrier does not give. For 4 blocks of 128 threads.
#include "async.cuh"

__device__ int thread() { return blockIdx.x * kThreads + threadIdx.x; }

KERNEL(lacks_a_barrier) {
  __shared__ float tile[kThreads];
  tile[threadIdx.x] = in[thread()];  // the write
  out[thread()] = tile[partner()];   // the read
}

KERNEL(adds_to_what_nothing_wrote) {
  __shared__ int sum;
  atomicAdd(&sum, 1);
  __syncthreads();
  flags[thread()] = sum;
}

KERNEL(spare_warps_load_too) {
  float* const element = &out[blockIdx.x * 32 + threadIdx.x % 32];
  const float sum = __shfl_xor_sync(~0U, *element, 1) + 1;
  if (threadIdx.x < 32) *element = sum;
}

KERNEL(blocks_overlap) { out[threadIdx.x] = in[thread()]; }
KERNEL(blocks_agree) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL(lanes_overlap) { out[thread() / 2] = in[thread()]; }
KERNEL(atomics_of_a_block) { atomicAdd_block(flags, 1); }
KERNEL(atomics_of_the_gpu) { out[thread()] = atomicAdd(flags, 1); }

KERNEL(lanes_in_lockstep) {
  __shared__ volatile float tile[kThreads];
  tile[threadIdx.x] = in[thread()];
  out[thread()] = tile[threadIdx.x ^ 1];
}

KERNEL(lanes_with_a_barrier) {
  __shared__ volatile float tile[kThreads];
  tile[threadIdx.x] = in[thread()];
  __syncwarp();
  out[thread()] = tile[threadIdx.x ^ 1];
}

KERNEL(bytes_of_one_word) { reinterpret_cast<char*>(out)[threadIdx.x * gridDim.x + blockIdx.x] = in[thread()]; }

template <int kShift>
__device__ float read_of_half_a_tile(const float* in) {
  __shared__ float tile[kThreads];
  if (threadIdx.x < kThreads / 2) tile[threadIdx.x] = in[thread()];
  __syncthreads();
  return static_cast<volatile float*>(tile)[static_cast<int>(threadIdx.x) / (kShift != 0 ? 2 : 1) + kShift];
}

KERNEL(uses_what_nothing_wrote) { out[thread()] = read_of_half_a_tile<0>(in); }
KERNEL(drops_what_nothing_wrote) { out[thread()] = fminf(read_of_half_a_tile<0>(in), -1); }
KERNEL(negative_index) { out[thread()] = read_of_half_a_tile<-1>(in); }

KERNEL(no_acquire_fence) {
  if (threadIdx.x != 0) return;
  while (blockIdx.x != 0 && static_cast<volatile int*>(flags)[blockIdx.x] == 0) asm volatile("" ::: "memory");
  out[blockIdx.x + 1] = out[blockIdx.x] + 1;
  __threadfence();
  static_cast<volatile int*>(flags)[blockIdx.x + 1] = 1;
}

KERNEL(plain_store_to_a_flag) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 1) out[0] = flags[1];
  for (int ready = blockIdx.x != 2; ready == 0;)
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(ready) : "l"(&flags[gridDim.x / 4]) : "memory");
  __threadfence();
  if (blockIdx.x == 0) flags[1] = 1;
}

KERNEL(mbarrier_without_init) {
  __shared__ Mbarrier barrier;
  barrier.arrive();
}

KERNEL(mbarrier_counts_too_few) {
  __shared__ Mbarrier barrier;
  if (threadIdx.x == 0) barrier.init(kThreads / 2);
  __syncthreads();
  barrier.arrive();
}

KERNEL(exits_during_a_load) {
  __shared__ alignas(16) float tile[kThreads];
  __shared__ Mbarrier full;
  if (threadIdx.x != 0) return;
  full.init(1);
  load_tile(tile, in, full);
}

KERNEL(reads_a_store_too_early) {
  __shared__ alignas(16) float tile[kThreads];
  tile[threadIdx.x] = in[thread()];
  fence_shared_proxy();
  __syncthreads();
  if (threadIdx.x != 0) return;
  store_tile(&out[thread()], tile);
  wait_until_tiles_are_read<0>();
  flags[thread()] = out[thread()];
}

KERNEL(overwrites_what_was_read) {
  __shared__ alignas(16) float tile[kThreads];
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) full.init(1);
  for (int step = 0; step < 2; ++step) {
    __syncthreads();
    if (threadIdx.x == 0) load_tile(tile, in + step * kThreads, full);
    full.wait(step);
    out[thread()] += tile[partner()];
  }
}

KERNEL(relaxed_cluster_barrier, __cluster_dims__(2)) {
  if (blockIdx.x % 2 == 0) out[thread()] = in[thread()];
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  if (blockIdx.x % 2 == 1) out[thread()] = out[thread() - kThreads];
}
