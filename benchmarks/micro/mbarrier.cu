// mbarrier waits, by a whole warp and by one lane whose neighbours stand at a block barrier.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kTurns = 64, kFailures = 4;
enum Slot { kPassing, kArriving, kFailing, kWakes = kFailing + kFailures };

template <class Turn>
DEVICE uint32_t turn_cycles(Turn turn) {
  const uint32_t start = now();
#pragma unroll 1
  for (int i = 0; i < kTurns; ++i) turn(i);
  return (now() - start) / kTurns;
}

template <int lanes>
__global__ void time_mbarrier(uint32_t* out) {
  const uint32_t barrier = shared_base(), scratch = barrier + 64;
  if (threadIdx.x == 0) init_barrier(barrier, 1);
  __syncthreads();
  if (threadIdx.x < lanes) {
    out[kPassing] = turn_cycles([&](int) { wait(barrier, 1); });
    out[kArriving] = turn_cycles([&](int i) {
      if (threadIdx.x == 0) arrive(barrier);
      wait(barrier, i % 2);
    });
#pragma unroll 1
    for (int i = 0; i < kFailures; ++i) {
      const uint32_t start = now();
      store_shared(scratch, try_wait(barrier, 0));
      out[kFailing + i] = now() - start;
    }
  }
  // The second warp arrives after a delay, while the first waits.
#pragma unroll 1
  for (int i = 0; i < kTurns; ++i) {
    __syncthreads();
    if (threadIdx.x == 32) {
      spin(100 + i * i * 3);
      const uint32_t sent = now();
      arrive(barrier);
      store_shared(scratch, sent);
    }
    uint32_t woken = 0;
    if (threadIdx.x < lanes) {
      wait(barrier, i % 2);
      woken = now();
    }
    __syncthreads();
    if (threadIdx.x == 0) out[kWakes + i] = woken - load_shared(scratch);
  }
}

template <int lanes>
void report_waits(const std::string& name) {
  for (int pass = 0; pass < 2; ++pass) run(time_mbarrier<lanes>, {1, 64, KiB}, results());
  const Samples words = read_results(kWakes + kTurns);
  report(name + ".passing_wait_turn", words[kPassing]);
  report(name + ".arrive_and_wait_turn", words[kArriving]);
  report(name + ".failing_try_wait", Samples(words.begin() + kFailing, words.begin() + kWakes));
  report(name + ".arrival_to_wake", percentiles({words.begin() + kWakes, words.end()}));
}

const Probe probe("mbarrier", [] {
  report_waits<32>("warp");
  report_waits<1>("lane");
});

}  // namespace
