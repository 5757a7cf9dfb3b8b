#include "capture/omitted.h"
#include "capture/session.h"
#include "fake_device.h"
#include "support/errors.h"

namespace warpglass {
namespace {

using testing::ElementsAre;
using testing::Pair;

class OmissionsTest : public testing::Test {
 protected:
  OmissionsTest() {
    settings.folder = folder.path();
    settings.prints_summary = false;
  }

  Omissions omissions() const { return read_omissions(folder.path() / "process-1"); }

  TemporaryFolder folder;
  CaptureSettings settings;
  FakeDevice device;
};

TEST_F(OmissionsTest, AWholeCaptureHasNoneOnceItsProcessHasEnded) {
  CaptureSession session(settings);
  EXPECT_THAT(omissions(), ElementsAre(Pair(HasSubstr("ended abruptly"), 1)));
  session.close();
  EXPECT_THAT(omissions(), ElementsAre());
}

TEST_F(OmissionsTest, EveryKindOfNcclKernelIsCounted) {
  CaptureSession session(settings);
  for (const char* kernel : {"ncclDevKernel_AllReduce", "ncclKernel_SendRecv", "ncclSymDevKernel_AllGather",
                             "_Z28ncclSymkDevKernel_AllGather_Pv"})
    EXPECT_FALSE(session.consider(kernel, {}));
  session.close();
  EXPECT_THAT(omissions(), ElementsAre(Pair("launches skipped: NCCL kernels talk to other GPUs", 4)));
}

TEST_F(OmissionsTest, WorkThatNoFormatHoldsIsCountedOnlyInsideTheFilters) {
  settings.profiler_range = true;
  CaptureSession session(settings);
  for (const bool profiling : {false, true, true}) {
    session.omit_if_wanted(omitted::kPrefetches, {.profiling = profiling});
    EXPECT_EQ(session.consider_transfer(NodeKind::memset, {.profiling = profiling}), profiling);
  }
  session.close();
  EXPECT_THAT(omissions(), ElementsAre(Pair("memsets skipped: outside cudaProfilerStart and cudaProfilerStop", 1),
                                       Pair(omitted::kPrefetches, 2)));
}

TEST_F(OmissionsTest, ALaunchThatTouchesAnotherGpuIsSavedAndCounted) {
  device.is_peer = true;
  CaptureSession session(settings);
  auto started = session.start(session.consider("saxpy", {}).value(), device, [&] { return device.launch(); });
  EXPECT_TRUE(session.finish_at(nullptr, std::move(started.value()), [&] { device.run(); }));
  session.close();
  EXPECT_THAT(omissions(), ElementsAre(Pair(omitted::kPeerLaunches, 1)));
}

TEST_F(OmissionsTest, ALaunchThatFaultsOnTheGpuHasTheEmulatorsCause) {
  Snapshot launch = device.launch();
  ++launch.parameters[0];
  CaptureSession session(settings);
  auto started = session.start(session.consider("saxpy", {}).value(), device, [&] { return launch; });
  EXPECT_FALSE(session.finish_at(nullptr, std::move(started.value()), [] { throw KernelError("a fault"); }));
  session.close();
  EXPECT_THAT(omissions(), ElementsAre(Pair(testing::ContainsRegex("a fault; .* launch 0 .*misaligned address"), 1)));
}

TEST_F(OmissionsTest, AnOlderSummaryStillTellsOfAnUncapturedGraph) {
  create_folder(folder.path() / "process-1");
  write_file(folder.path() / "process-1" / kCaptureSummaryName,
             fmt::format(R"({{"skipped": {{"why": 3}}, "problems": ["{}memory nodes"]}})", kUncapturedGraphProblem));
  EXPECT_THAT(omissions(),
              ElementsAre(Pair("launches skipped: why", 3), Pair(HasSubstr("ran uncaptured: memory nodes"), 1)));
}

TEST_F(OmissionsTest, ADamagedSummaryIsAnOmissionAndAMissingOneIsNot) {
  EXPECT_THAT(omissions(), ElementsAre());
  create_folder(folder.path() / "process-1");
  write_file(folder.path() / "process-1" / kCaptureSummaryName, R"({"skipped": {"why": "many"}})");
  EXPECT_THAT(omissions(), ElementsAre(Pair(HasSubstr("counts of skipped work are lost"), 1)));
}

}  // namespace
}  // namespace warpglass
