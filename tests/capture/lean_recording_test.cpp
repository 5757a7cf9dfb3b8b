#include "capture/lean_recording.h"

#include "capture/capture_progress.h"
#include "fake_device.h"
#include "gpu/gpu_file.h"
#include "support/errors.h"

namespace warpglass {
namespace {

class LeanRecordingTest : public testing::Test {
 protected:
  CaptureNote record(const std::function<void()>& also_on_gpu = [] {}) {
    const std::shared_ptr<LeanRecording> recording = recorder.start(
        launch, device, gpu, [] {}, nullptr);
    device.run();
    also_on_gpu();
    recorder.finish(*recording);
    return recording->note;
  }

  static constexpr LeanRecorder::CheckLimits kSomeBlocks = {.whole_bytes = 0};

  FakeDevice device;
  Snapshot launch = device.launch();
  GpuConfig gpu = load_gpu("h100");
  LeanRecorder recorder{{}};
};

TEST_F(LeanRecordingTest, OnlyTheFirstLaunchOfAKernelIsChecked) {
  EXPECT_EQ(record().check, "exact");
  EXPECT_EQ(record().check, kNotChecked);
}

TEST_F(LeanRecordingTest, ARepeatHasTheOperandsThatItFindsAfterEarlierWork) {
  const auto operands = [&](const std::function<void()>& catch_up) {
    return recorder.start(launch, device, gpu, catch_up, nullptr)->lean.launch.header.operands.value();
  };
  EXPECT_GT(operands([] {}).toggle_rate, 0.01);
  const auto clear_both = [&] {
    for (const Region* const array : {&device.x(), &device.y()})
      device.write(array->address, std::string(array->bytes, 0));
  };
  EXPECT_EQ(operands(clear_both).zero_share, 1);
}

TEST_F(LeanRecordingTest, ADifferentResultIsWrong) {
  EXPECT_EQ(record([&] { device.write(device.y().address + 64, "oops"); }).check, "wrong");
}

TEST_F(LeanRecordingTest, OfALargeLaunchSomeBlocksAreChecked) {
  recorder = LeanRecorder({}, kSomeBlocks);
  const CaptureNote note = record();
  EXPECT_EQ(note.check, kExactInSomeBlocks);
  EXPECT_EQ(note.detail, "8 of 128 blocks were compared");
}

TEST_F(LeanRecordingTest, ADifferenceInTheLastBlockIsFound) {
  recorder = LeanRecorder({}, kSomeBlocks);
  EXPECT_EQ(record([&] { device.write(device.y().end() - 1024, "oops"); }).check, "wrong");
}

TEST_F(LeanRecordingTest, AKernelThatIsTooLargeEvenForThatIsCounted) {
  recorder = LeanRecorder({}, {.whole_bytes = 0, .cluster_cost = 0});
  EXPECT_EQ(record().check, kNotChecked);
  EXPECT_THAT(recorder.counts(), testing::Contains(testing::Pair(HasSubstr("kernels not compared"), 1)));
}

TEST_F(LeanRecordingTest, AnUnknownInstructionIsNamed) {
  launch.listing.replace(launch.listing.find("FFMA"), 4, "FOOO");
  const CaptureNote note = record();
  EXPECT_EQ(note.check, kNotEmulated);
  EXPECT_THAT(note.detail, HasSubstr("FOOO"));
}

TEST(CaptureProgress, ASlowGraphGivesItsTimeLeftAndNamesLeanOnce) {
  CaptureProgress progress({});
  progress.expect(1000);
  EXPECT_EQ(progress.lines({1, 10, 0}, 1, 0), "");
  const std::string first = progress.lines({4, 40, 1 << 20}, 4, 0);
  EXPECT_THAT(first, HasSubstr("40 of 1,000 launches, 1.0 MiB, in 0:04; about 1:36 left"));
  EXPECT_THAT(first, HasSubstr("--lean"));
  EXPECT_EQ(progress.lines({5, 50, 0}, 5, 0), "");
  EXPECT_EQ(progress.lines({9, 100, 0}, 9, 0),
            "warpglass: captured 100 of 1,000 launches, 0.0 KiB, in 0:09; about 1:21 left\n");
}

TEST(CaptureProgress, OneLongLaunchOrMuchDataIsEnoughToNameLean) {
  EXPECT_THAT(CaptureProgress({}).lines({4, 0, 0}, 0, 0.125),
              testing::AllOf(HasSubstr("0:28 left"), HasSubstr("--lean")));
  EXPECT_THAT(CaptureProgress({}).lines({4, 90, 1 << 30}, 4, 0), HasSubstr("--lean"));
  EXPECT_THAT(CaptureProgress({}).lines({4, 90, 0}, 4, 0), testing::Not(HasSubstr("--lean")));
  EXPECT_THAT(CaptureProgress({.is_lean = true}).lines({4, 0, 0}, 0, 0.125), testing::Not(HasSubstr("--lean")));
}

}  // namespace
}  // namespace warpglass
