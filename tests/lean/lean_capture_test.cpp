#include <gmock/gmock.h>

#include "gpu/gpu_file.h"
#include "launch/capture_file.h"
#include "lean/launch_groups.h"
#include "run/run.h"

namespace warpglass {
namespace {

class LeanCapture : public testing::TestWithParam<const char*> {};

TEST_P(LeanCapture, GivesTheCyclesOfTheWholeSnapshotOnAnyNumberOfSms) {
  const Path whole = Path("tests/data/launches") / GetParam();
  Snapshot launch = read_snapshot(whole);
  const std::vector<Region> regions = std::exchange(launch.regions, {});
  const TemporaryFolder folder;
  const LeanLaunch lean =
      LaunchGroups().take(launch, lazy_memory_of(regions), [] {}, load_gpu("h100"), {.threads = 2}).lean;
  ASSERT_TRUE(CaptureWriter(folder.path(), CapturedGpu{"H100", 132}, true).add({1, "not checked"}, lean));

  setenv("WARPGLASS_CACHE_MB", "0", 1);
  for (const char* const sms : {"chip.sms=132", "chip.sms=96"}) {
    const GpuConfig gpu = load_gpu("h100", {sms, "chip.gpc_sms=[]"});
    const KernelResult ours = simulate_workload(find_workload(folder.path()), gpu, {}).kernels[0];
    const KernelTiming theirs = simulate_workload(find_workload(whole), gpu, {}).kernels[0].timing.value();
    ASSERT_EQ(ours.error, "") << sms;
    EXPECT_EQ(ours.timing.value().cycles, theirs.cycles) << sms;
    EXPECT_EQ(ours.timing.value().counters, theirs.counters) << sms;
  }
}

INSTANTIATE_TEST_SUITE_P(StoredLaunches, LeanCapture,
                         testing::Values("saxpy_small", "look_back_scan", "grid_sync", "cluster_histogram",
                                         "tma_reduce", "tma_im2col_rank4", "triton_gemm_tma", "spinlock"));

}  // namespace
}  // namespace warpglass
