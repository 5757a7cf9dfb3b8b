// While SMs ask more of L2 or of their GPC's port than it can give: which of them get most, and how long a hit and a
// miss wait.
#include "traffic.cuh"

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

// The first SM times single loads. Each other one reads its own window again and again, and counts the lines.
__global__ void __launch_bounds__(kMostThreads)
    saturate(const char* zeros, const char* cold, const __grid_constant__ Ranks ranks, uint32_t* out) {
  const int rank = ranks.of_sm[sm_id()];
  // Staying a while keeps a second block off this SM.
  spin(3000);
  if (rank < 0) return;
  if (rank == 0) return threadIdx.x == 0 ? time_hits_and_misses(zeros + gridDim.x * kWindow, cold, out) : void();
  uint32_t copies = 0;
  for (const uint32_t start = now(); now() - start < kSpan;) {
#pragma unroll
    for (int i = 0; i < kDepth; ++i, ++copies) {
      const uint32_t offset = (copies * blockDim.x + threadIdx.x) * 16 % kWindow;
      // Copies in flight must not share a target.
      const uint32_t target = shared_base() + (i * kMostThreads + threadIdx.x) * 16;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; cp.async.wait_group %2;"
                   :
                   : "r"(target), "l"(zeros + rank * kWindow + offset), "n"(kDepth - 1));
    }
  }
  asm volatile("cp.async.wait_all;");
  if (threadIdx.x % 32 == 0) atomicAdd(out + 2 * kTimedLoads + rank - 1, copies * kLinesOfACopy);
}

void report_beside_readers(const std::string& name, const Sms& sms, int lines_in_flight) {
  const size_t words = 2 * kTimedLoads + sms.size() - 1;
  const Shape shape = {sm_count(), lines_in_flight / kDepth / kLinesOfACopy * 32, kWholeSm};
  evict_l2();
  for (int pass = 0; pass < 2; ++pass) {
    check(cudaMemset(results(), 0, words * sizeof(uint32_t)));
    run(saturate, shape, arena(), arena() + (64 + pass) * MiB, Ranks(sms), results());
  }
  const Samples readings = read_results(words);
  const auto misses = readings.begin() + kTimedLoads, lines_by_sm = misses + kTimedLoads;
  report(name + ".hit", median({readings.begin(), misses}));
  report(name + ".miss", median({misses, lines_by_sm}));
  Samples rates(lines_by_sm, readings.end());
  for (double& rate : rates) rate /= kSpan;
  report(name + ".sm_lines", percentiles(rates));
}

const Probe whole_chip("saturated_l2", [] {
  for (const int lines : {64, 192, 384, 448, 512, 768})
    report_beside_readers(label("lines_in_flight", lines), all_sms(), lines);
});

// One GPC takes only a quarter of what its partition's slices can send. If a reader in another GPC waits all the same,
// it waits behind the replies that the first one's port holds up.
const Probe one_gpc("head_of_line", [] {
  const std::vector<Sms>& gpcs = cluster_groups();
  for (size_t gpc = 1; gpc < gpcs.size() && gpcs[gpc].size() > 2; ++gpc) {
    Sms sms = gpcs[gpc];
    sms.insert(sms.begin(), gpcs[0][0]);
    report_beside_readers(label("beside_gpc", gpc), sms, 384);
  }
});

}  // namespace
