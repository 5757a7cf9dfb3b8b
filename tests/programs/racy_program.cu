// Lacks a barrier. It ends with status 0 if each launch ran once.
#include "cases.cuh"

__global__ void reverse(int* values, int* launches) {
  __shared__ int tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = tile[63 - threadIdx.x];
  if (threadIdx.x == 0) ++*launches;
}

int main() {
  int* const values = zeros(64);
  int* const launches = zeros(1);
  for (int launch = 0; launch < 3; ++launch) reverse<<<1, 64>>>(values, launches);
  return fetched(launches) == 3 ? 0 : 3;
}
