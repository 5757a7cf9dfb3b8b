// The source of the cubins beside it:
//   nvcc -arch=sm_90a -lineinfo -cubin module.cu -o whole.cubin
//   nvcc -arch=sm_90a -rdc=true -c module.cu && nvlink -arch=sm_90a module.o -o linked.cubin
#include <cassert>
#include <cstdio>

__device__ int table[10] = {1, 2, 3};
__device__ int* third = table + 2;
__constant__ float weights[4] = {1, 2, 3, 4};

__noinline__ __device__ int look_up(int index) { return index * table[index] + 1; }

struct Pair {
  double value;
  char tag;
};

extern "C" __global__ void report(int* out, char index, Pair pair, int count) {
  __shared__ int staged[33];
  staged[threadIdx.x] = count;
  __syncthreads();
  assert(count > 0);
  printf("%d weighs %.1f\n", count, weights[count]);
  out[0] = staged[count] + *third + look_up(index) + pair.value;
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) halve(float* data) { data[0] = data[1] / 2; }
