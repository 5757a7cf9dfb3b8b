// What L2 keeps. The readings are the DRAM counters of a profiler, one launch for each.
#include "device.cuh"
#include "probe.h"

namespace {

enum class Op { kNone, kRead, kWrite };

struct Phase {
  Op op;
  uint32_t first_mib, mib;
  uint32_t shift = 0;    // moves each piece to a block this much further on
  uint32_t readers = 1;  // blocks that access each piece
};

struct Phases {
  Phase list[3];
};

DEVICE void wait_for_grid(uint32_t* arrivals, uint32_t round) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1);
    while (*static_cast<volatile uint32_t*>(arrivals) < round * gridDim.x) {
    }
  }
  __syncthreads();
}

// One block an SM, so that a later phase can return to a piece from the same partition.
__global__ void __launch_bounds__(1024, 1)
    run_phases(uint4* data, const __grid_constant__ Phases phases, uint32_t* out) {
  uint32_t sum = 0, round = 0;
  for (const Phase& phase : phases.list) {
    uint4* const first = data + phase.first_mib * (MiB / sizeof(uint4)) + threadIdx.x;
    const uint32_t pieces = phase.mib * (MiB / sizeof(uint4)) / 1024, groups = gridDim.x / phase.readers;
#pragma unroll 4
    for (uint32_t piece = (blockIdx.x + phase.shift) % groups; piece < pieces; piece += groups) {
      if (phase.op == Op::kRead) sum += __ldcg(first + piece * 1024).x;
      if (phase.op == Op::kWrite) first[piece * 1024] = {2, 4, piece * 2, 8};
    }
    wait_for_grid(out, ++round);
  }
  if (sum == 1) out[1] = 1;
}

void count_phases(const std::string& name, Phases phases) {
  check(cudaMemset(results(), 0, sizeof(uint32_t)));
  check(cudaDeviceSynchronize());
  run_profiled(name, run_phases, {sm_count(), 1024, kWholeSm / 2 + 16 * KiB}, reinterpret_cast<uint4*>(arena()), phases,
               results());
}

// Writes the sum of `kInputs` arrays to array number `output`.
template <int kInputs>
__global__ void add_arrays(uint4* data, uint32_t output) {
  const size_t length = size_t(gridDim.x) * blockDim.x, index = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 sum = {2, 4, 6, 8};
#pragma unroll
  for (int input = 0; input < kInputs; ++input) {
    const uint4 value = data[input * length + index];
    sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
  }
  data[output * length + index] = sum;
}

template <int kInputs>
void count_mix() {
  for (const size_t mib : {4, 8, 12, 16, 24, 32, 64}) {
    const Shape shape{int(mib * MiB / sizeof(uint4) / 256), 256};
    auto* const data = reinterpret_cast<uint4*>(arena());
    run_profiled(label(label("inputs", kInputs) + "_mib", mib), add_arrays<kInputs>, shape, data, kInputs);
    if (kInputs > 0 && kInputs < 3)
      run_profiled(label(label("in_place_inputs", kInputs) + "_mib", mib), add_arrays<kInputs>, shape, data, 0);
  }
}

const Probe probe("replacement", [] {
  constexpr Phase kReadFour{Op::kRead, 0, 4}, kWriteFour{Op::kWrite, 0, 4};
  for (const uint32_t mib : {0, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 56, 64, 96}) {
    const Phase reads{Op::kRead, 4, mib}, shared_reads{Op::kRead, 4, mib, 0, 6}, writes{Op::kWrite, 4, mib};
    count_phases(label("reads_mib", mib), {reads});
    count_phases(label("writes_mib", mib), {writes});
    count_phases(label("written_then_reads_mib", mib), {kWriteFour, reads});
    count_phases(label("written_then_shared_reads_mib", mib), {kWriteFour, shared_reads});
    count_phases(label("read_again_after_reads_mib", mib), {kReadFour, reads, kReadFour});
    count_phases(label("read_again_after_shared_reads_mib", mib), {kReadFour, shared_reads, kReadFour});
    count_phases(label("read_again_after_writes_mib", mib), {kReadFour, writes, kReadFour});
    count_phases(label("read_back_after_reads_mib", mib), {kWriteFour, reads, kReadFour});
    count_phases(label("read_back_after_writes_mib", mib), {kWriteFour, writes, kReadFour});
  }
  count_phases("read_back_by_others", {kWriteFour, {Op::kRead, 0, 4, 37}});
  count_phases("read_again_by_others", {kReadFour, {Op::kRead, 0, 4, 37}});
  count_phases("read_after_others_write", {kReadFour, {Op::kWrite, 0, 4, 37}, kReadFour});
  count_mix<0>();
  count_mix<1>();
  count_mix<2>();
  count_mix<3>();
  count_mix<7>();
});

}  // namespace
