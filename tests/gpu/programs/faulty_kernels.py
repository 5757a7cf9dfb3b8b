"""Runs a bulk copy and a read of a peer's shared memory, with the mistake that the argument names."""

import sys

import cupy

SOURCE = r"""
__device__ unsigned shared(const void* pointer) { return (unsigned)__cvta_generic_to_shared(pointer); }
__device__ void meet() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

extern "C" __global__ void __cluster_dims__(2, 1, 1)
faulty(const char* in, int* out, int global_offset, int shared_offset, int leaves_early) {
  __shared__ __align__(128) int tile[64];
  __shared__ unsigned long long barrier;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(shared(&barrier)) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(shared(&barrier)) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"
               ::"r"(shared(tile) + shared_offset), "l"(in + global_offset), "r"(shared(&barrier)) : "memory");
  for (int done = 0, tries = 0; !done && tries < 100; ++tries)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}"
                 : "=r"(done) : "r"(shared(&barrier)) : "memory");
  meet();
  if (blockIdx.x == 1) {
    for (int i = 0; i < 50; ++i) __nanosleep(2000);
    asm volatile("{.reg .b32 a; mapa.shared::cluster.u32 a, %1, 0; ld.shared::cluster.b32 %0, [a];}"
                 : "=r"(*out) : "r"(shared(tile + 8)));
  }
  if (!leaves_early) meet();
}
"""
MISTAKES = {"none": (16, 16, 0), "global": (8, 16, 0), "shared": (16, 8, 0), "exited": (16, 16, 1)}

buffers = cupy.asarray(list(range(64)), dtype="int32"), cupy.empty(1, dtype="int32")
cupy.RawKernel(SOURCE, "faulty")((2,), (1,), (*buffers, *map(cupy.int32, MISTAKES[sys.argv[1]])))
print(buffers[1].get())
