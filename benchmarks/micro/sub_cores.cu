// Which sub-core gets the first warp of each block that an SM starts.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kBlocksPerSm = 8, kSubCores = 4;

__global__ void note_first_warp(uint32_t* out) {
  uint32_t slot;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  if (threadIdx.x == 0) out[blockIdx.x] = sm_id() * kSubCores + slot % kSubCores;
  spin(10000);
}

const Probe probe("sub_cores", [] {
  const int blocks = kBlocksPerSm * sm_count();
  for (const int warps : {1, 2, 3, 4, 5, 8}) {
    run(note_first_warp, {blocks, 32 * warps}, results());
    Samples on_first_sm;
    for (const double place : read_results(blocks)) {
      if (place < kSubCores) on_first_sm.push_back(place);
    }
    report(label("of_first_warps_in_blocks_of", warps), on_first_sm);
  }
});

}  // namespace
