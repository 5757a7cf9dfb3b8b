#include "capture/recording.h"

#include "capture/pointer_scan.h"
#include "fake_device.h"
#include "gpu/gpu_file.h"
#include "support/errors.h"

namespace warpglass {
namespace {

class RecordingTest : public testing::Test {
 protected:
  RecordedLaunch record(const std::function<void()>& also_on_gpu = [] {}) {
    Recording recording(launch, device, gpu, limits);
    device.run();
    also_on_gpu();
    return recording.finish();
  }

  FakeDevice device;
  Snapshot launch = device.launch();
  GpuConfig gpu = load_gpu("h100");
  RecordingLimits limits;
};

TEST_F(RecordingTest, SavesOnlyTheTouchedPagesAsTheyWereBefore) {
  const RecordedLaunch recorded = record();
  EXPECT_EQ(recorded.note.check, "exact");
  ASSERT_EQ(recorded.snapshot.regions.size(), 1);
  const Region& region = recorded.snapshot.regions[0];
  EXPECT_EQ(region.address, device.x().address);
  EXPECT_TRUE(region.content.view() == std::string(device.x().content.view()) + std::string(device.y().content.view()));
  EXPECT_TRUE(region.written);
  EXPECT_TRUE(recorded.result[0].view() != region.content.view());
}

TEST_F(RecordingTest, ADifferentResultIsWrongAndKeepsMoreMemory) {
  const RecordedLaunch recorded = record([&] { device.write(device.y().address + 64, "oops"); });
  EXPECT_EQ(recorded.note.check, "wrong");
  EXPECT_GT(bytes_in(recorded.snapshot), 2 * FakeDevice::kMargin);
}

TEST_F(RecordingTest, AStoreOutsideTheTouchedPagesIsSeenAndSaved) {
  const Address stray = device.y().end() + 8192;
  const RecordedLaunch recorded = record([&] { device.write(stray, "oops"); });
  EXPECT_EQ(recorded.note.check, "wrong");
  EXPECT_EQ(recorded.result[0].view().substr(stray - recorded.snapshot.regions[0].address, 4), "oops");
}

TEST_F(RecordingTest, AStoreBeyondEvenTheScanIsSeenByTheChecksum) {
  limits.scan_bytes = 0;
  const RecordedLaunch recorded = record([&] { device.write(device.y().end() + 8192, "oops"); });
  EXPECT_EQ(recorded.note.check, "wrong");
  EXPECT_THAT(recorded.note.detail, HasSubstr("changed memory that is not saved"));
}

TEST_F(RecordingTest, AnUnknownInstructionLeavesAScannedSnapshot) {
  launch.listing.replace(launch.listing.find("FFMA"), 4, "FOOO");
  const RecordedLaunch recorded = record();
  EXPECT_EQ(recorded.note.check, kNotEmulated);
  EXPECT_THAT(recorded.note.detail, HasSubstr("FOOO"));
  EXPECT_EQ(bytes_in(recorded.snapshot), 2 * (FakeDevice::kMargin + device.x().bytes));
  EXPECT_TRUE(recorded.snapshot.regions[0].written);
}

TEST_F(RecordingTest, MemoryThatTheLinkerMadeUpIsNotAskedOfTheDevice) {
  constexpr Address kMadeUp = Address{1} << 46;
  launch.regions.push_back({{kMadeUp, device.x().bytes}, false, device.x().content});
  std::memcpy(launch.parameters.data(), &kMadeUp, sizeof kMadeUp);
  const RecordedLaunch recorded = record();
  EXPECT_EQ(recorded.note.check, "exact");
  EXPECT_EQ(recorded.snapshot.regions[0].address, kMadeUp);
}

TEST_F(RecordingTest, TheScanFollowsATableReachedThroughAConstant) {
  constexpr Address kTable = Address{1} << 40, kData = Address{1} << 41;
  device.allocate({kTable, 64});
  device.allocate({kData, 100});
  device.write(kTable + 8, {reinterpret_cast<const char*>(&kData), 8});
  launch.constant_banks[4].assign(reinterpret_cast<const char*>(&kTable), 8);
  MemoryImage memory(device);
  const std::vector<AddressRange> ranges = scan_for_memory(launch, memory, 4096 + 164);
  ASSERT_EQ(ranges.size(), 4);
  EXPECT_EQ(ranges[1].address, kData);
  EXPECT_EQ(ranges[1].bytes, 100);
  EXPECT_EQ(ranges[3].address, device.y().address);
  EXPECT_EQ(ranges[3].bytes, 2048);
}

TEST_F(RecordingTest, APageEndsWithItsAllocationAndARegionMaySpanTwo) {
  constexpr Address kFirst = (Address{1} << 40) + 512;
  device.allocate({kFirst, 512});
  device.allocate({kFirst + 512, 3});
  device.write(kFirst + 512, "abc");
  MemoryImage memory(device);
  EXPECT_EQ(memory.page_at(kFirst + 5).value().bytes, 512);
  EXPECT_FALSE(memory.page_at(kFirst + 515));
  EXPECT_EQ(memory.region({kFirst, 515}).content.view().substr(512), "abc");
  EXPECT_EQ(memory.current({kFirst, 515}).view().substr(512), "abc");
}

}  // namespace
}  // namespace warpglass
