// The rate of one SM's cp.async that bypass L1, by the shape of their tile and the padding of its rows.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kThreads = 256, kPasses = 32, kPitch = 4096, kBytesOfARound = kThreads * 16;

// As WGMMA's operands lie: a row wider than a line is cut into columns of lines, and each column is a tile of its own.
DEVICE uint32_t swizzled(int row, int piece, int rows) {
  return (piece / 8 * rows + row) * 128 + (piece ^ row) % 8 * 16;
}

template <int copies>
__global__ void __launch_bounds__(kThreads)
    copy_tile(const char* zeros, int row_bytes, int padding, bool swizzles, uint32_t* out) {
  const int pieces = row_bytes / 16, rows = kThreads / pieces, row = threadIdx.x / pieces, piece = threadIdx.x % pieces;
  const uint32_t target = shared_base() + (swizzles ? swizzled(row, piece, rows) : threadIdx.x * 16 + row * padding);
  uint32_t start = 0;
#pragma unroll 1
  for (int pass = -1; pass < kPasses; ++pass) {
    if (pass == 0) start = now();
#pragma unroll
    for (int i = 0; i < copies; ++i) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target + i * (kBytesOfARound + rows * padding)),
                   "l"(zeros + (row + i * rows) * kPitch + piece * 16)
                   : "memory");
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  }
  if (threadIdx.x == 0) out[0] = now() - start;
}

template <int copies>
double pass_cycles(int row_bytes, int padding, bool swizzles) {
  run(copy_tile<copies>, {1, kThreads, kWholeSm}, arena(), row_bytes, padding, swizzles, results());
  return read_results(1)[0] / kPasses;
}

void report_interval(const std::string& name, int row_bytes, bool swizzles, int padding = 0) {
  const double more = pass_cycles<32>(row_bytes, padding, swizzles) - pass_cycles<16>(row_bytes, padding, swizzles);
  report(label(name, row_bytes) + ".interval", more / 16 / (kThreads / 32));
}

const Probe probe("async_copies", [] {
  for (const int row_bytes : {64, 128, 256, 512}) report_interval("plain_rows", row_bytes, false);
  for (const int row_bytes : {128, 256, 512}) report_interval("swizzled_rows", row_bytes, true);
  for (const int padding : {16, 32}) {
    for (const int row_bytes : {64, 128, 256})
      report_interval(label("padding", padding) + "_rows", row_bytes, false, padding);
  }
});

}  // namespace
