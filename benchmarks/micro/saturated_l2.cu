// While the SMs ask more of L2 than it can give: which of them get most, and how long a hit and a miss wait.
#include "device.cuh"
#include "probe.h"

namespace {

constexpr int kDepth = 8, kLinesOfACopy = 4, kTimedLoads = 64;
constexpr uint32_t kSpan = 400'000, kWindow = 128 * KiB, kScatter = 4096 + 128, kMostThreads = 1024;

// Alternates between lines that it has read before and lines that nothing has.
DEVICE void time_hits_and_misses(const char* hot, const char* cold, uint32_t* out) {
  const auto load = [](const char* line) { return __ldcg(reinterpret_cast<const uint32_t*>(line)); };
  uint32_t zero = load(cold);
  for (int i = 0; i < kTimedLoads; ++i) zero += load(hot + i * kScatter + zero);
  for (int i = 0; i < 2 * kTimedLoads; ++i) {
    const char* const line = (i % 2 == 0 ? hot : cold + kScatter) + i / 2 * kScatter;
    const uint32_t start = now();
    zero += load(line + zero);
    store_shared(shared_base(), zero);
    out[i % 2 * kTimedLoads + i / 2] = now() - start;
  }
}

// Block 0 times single loads. Each other block reads its own window again and again, and counts the lines.
__global__ void __launch_bounds__(kMostThreads) saturate(const char* zeros, const char* cold, uint32_t* out) {
  if (blockIdx.x == 0) return threadIdx.x == 0 ? time_hits_and_misses(zeros + gridDim.x * kWindow, cold, out) : void();
  uint32_t copies = 0;
  for (const uint32_t start = now(); now() - start < kSpan;) {
#pragma unroll
    for (int i = 0; i < kDepth; ++i, ++copies) {
      const uint32_t offset = (copies * blockDim.x + threadIdx.x) * 16 % kWindow;
      // Copies in flight must not share a target.
      const uint32_t target = shared_base() + (i * kMostThreads + threadIdx.x) * 16;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; cp.async.wait_group %2;"
                   :
                   : "r"(target), "l"(zeros + blockIdx.x * kWindow + offset), "n"(kDepth - 1));
    }
  }
  asm volatile("cp.async.wait_all;");
  if (threadIdx.x % 32 == 0) atomicAdd(out + 2 * kTimedLoads + blockIdx.x - 1, copies * kLinesOfACopy);
}

const Probe probe("saturated_l2", [] {
  evict_l2();
  const char* cold = arena() + 64 * MiB;
  for (const int lines : {64, 192, 384, 448, 512, 768}) {
    const int words = 2 * kTimedLoads + sm_count() - 1;
    for (int pass = 0; pass < 2; ++pass) {
      check(cudaMemset(results(), 0, words * sizeof(uint32_t)));
      run(saturate, {sm_count(), lines / kDepth / kLinesOfACopy * 32, kWholeSm}, arena(), cold += MiB, results());
    }
    const Samples readings = read_results(words);
    const auto misses = readings.begin() + kTimedLoads, lines_by_sm = misses + kTimedLoads;
    const std::string name = label("lines_in_flight", lines);
    report(name + ".hit", median({readings.begin(), misses}));
    report(name + ".miss", median({misses, lines_by_sm}));
    Samples rates(lines_by_sm, readings.end());
    for (double& rate : rates) rate /= kSpan;
    report(name + ".sm_lines", percentiles(rates));
  }
});

}  // namespace
