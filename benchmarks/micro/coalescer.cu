// How long a read that hits in L2 can be joined. SMs of one cluster read the same lines, a set time apart, and the
// profiler's count of L2's sectors shows how many reads were merged.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kLines = 1000, kCluster = 8;

// The first block has the first turn alone, which brings the lines into L2.
__global__ void read_in_turn(const char* zeros, int readers, int sectors, int lag, uint32_t* out) {
  uint32_t sum = 0;
  for (int turn = 0; turn < 2 * kLines; ++turn) {
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    if (blockIdx.x >= (turn < kLines ? 1 : readers) || threadIdx.x >= sectors) continue;
    spin(blockIdx.x * lag);
    sum += __ldcg(reinterpret_cast<const uint32_t*>(zeros + turn % kLines * 4224 + threadIdx.x * 32));
    if (sum != 0) out[0] = sum;
  }
}

void read_together(const std::string& name, int readers, int sectors, int lag) {
  run_profiled(name, read_in_turn, {kCluster, 32, 0, kCluster}, arena(), readers, sectors, lag, results());
}

const Probe probe("coalescer", [] {
  read_together("one_reader", 1, 4, 0);
  read_together("eight_readers", 8, 4, 0);
  for (const int sectors : {1, 4}) {
    for (int lag = 0; lag <= 100; lag += 20)
      read_together(label(label("sectors", sectors) + "_lag", lag), 2, sectors, lag);
  }
});

}  // namespace
