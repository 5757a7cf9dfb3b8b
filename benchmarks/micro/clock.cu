// The SM clock against the global timer, before, during and after tensor work of a given intensity.
#include "probe.h"
#include "wgmma.cuh"

namespace {

enum Work { kIdle, kWgmma, kMma, kFfma };
constexpr int kWindows = 16, kFirstBusy = 2, kLastBusy = 9;

struct Load {
  Work work;
  int blocks;          // that work; the others only watch the clock
  uint32_t pause = 0;  // cycles between two bursts
  bool zeros = false;
  uint32_t window = 8000;
};

template <bool with_tensor_code>
__global__ void __launch_bounds__(256) watch_clock(Load load, uint32_t* out) {
  fill_tile(load.zeros);
  const uint4 fragment = reinterpret_cast<uint4*>(shared_words)[threadIdx.x];
  float sums[4][4] = {};
  Shared128::declare();
#pragma unroll 1
  for (int window = 0; window <= kWindows; ++window) {
    // Starting on a tick of the timer takes its coarseness out.
    uint32_t tick = now_ns();
    for (const uint32_t before = tick; tick == before;) tick = now_ns();
    const uint32_t start = now();
    if (threadIdx.x == 0 && blockIdx.x == 0) out[2 * window] = start, out[2 * window + 1] = tick;
    const Work work = window >= kFirstBusy && window <= kLastBusy && blockIdx.x < load.blocks ? load.work : kIdle;
    while (__syncthreads_and(now() - start < load.window)) {
      if (with_tensor_code && work == kWgmma) {
        wgmma_begin();
        Shared128::issue<0>(tile_descriptor(), fragment);
#pragma unroll
        for (int i = 1; i < 8; ++i) Shared128::issue(tile_descriptor() + i % 4 * 2, fragment);
        wgmma_finish();
        sums[0][0] += first_sum();
      } else if (with_tensor_code && work == kMma) {
#pragma unroll
        for (int i = 0; i < 64; ++i) mma_bf16(sums[i % 4], fragment, fragment.x, fragment.y);
      } else if (work == kFfma) {
#pragma unroll
        for (int i = 0; i < 256; ++i)
          asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(sums[i % 4][i / 4 % 4]) : "f"(__uint_as_float(fragment.x)));
      }
      spin(load.pause);
    }
  }
  float total = 0;
  for (int i = 0; i < 16; ++i) total += sums[i / 4][i % 4];
  out[1024] = total;
}

template <bool with_tensor_code = true>
void report_clock(const std::string& name, Load load) {
  run_profiled(name, watch_clock<with_tensor_code>, {sm_count(), 256, kWholeSm}, load, results());
  const Samples words = read_results(2 * kWindows + 2);
  const auto elapsed = [&](int i) { return double(uint32_t(words[i + 2]) - uint32_t(words[i])); };
  Samples mhz;
  for (int window = 0; window < kWindows; ++window)
    mhz.push_back(int(1000 * elapsed(2 * window) / elapsed(2 * window + 1)));
  report(name + ".mhz", mhz);
}

const Probe probe("clock", [] {
  const int chip = sm_count();
  report_clock<false>("idle", {kIdle, 0});
  report_clock<false>("ffma", {kFfma, chip});
  report_clock("unused_tensor_code", {kIdle, 0});
  report_clock("wgmma_one_sm", {kWgmma, 1});
  report_clock("wgmma_quarter_of_sms", {kWgmma, chip / 4});
  report_clock("wgmma_eighth_duty", {kWgmma, chip, 7000});
  report_clock("wgmma_half_duty", {kWgmma, chip, 1000});
  report_clock("wgmma", {kWgmma, chip});
  report_clock("wgmma_zeros", {kWgmma, chip, 0, true});
  report_clock("wgmma_long", {kWgmma, chip, 0, false, 400000});
  report_clock("mma_one_sm", {kMma, 1});
  report_clock("mma_eighth_duty", {kMma, chip, 7000});
  report_clock("mma", {kMma, chip});
});

}  // namespace
