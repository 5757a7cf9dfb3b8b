// Copies, memsets and PCIe.
#include "test_program.h"

namespace warpglass {
namespace {

constexpr uint64_t kCopyBytes = 320 << 10;
constexpr int64_t kCyclesOnLink = kCopyBytes / 32;
constexpr double kL2RoundTrip = 300;

const Transfer kUpload = {pinned(), on_device(kData), kCopyBytes};
const Transfer kDownload = {on_device(kData + (1 << 20)), pinned(), kCopyBytes};

KernelTiming alone(const Transfer& transfer, const Settings& settings = {}) {
  TestProgram program;
  program.transfer(transfer);
  return program.run(settings)[0];
}

TEST(Copies, AnUploadRunsAtTheSpeedOfTheLinkAndLandsInL2) {
  const KernelTiming copy = alone(kUpload);
  EXPECT_NEAR(copy.cycles, 1000 + 1200 + kCyclesOnLink, kL2RoundTrip);
  EXPECT_EQ(copy.counters[Counter::host_sectors], kCopyBytes / kSectorBytes);
  EXPECT_EQ(copy.counters[Counter::l2_write_sectors], kCopyBytes / kSectorBytes);
}

TEST(Copies, ADownloadReadsDram) {
  const KernelTiming copy = alone(kDownload);
  EXPECT_NEAR(copy.cycles, 1000 + kCyclesOnLink + 200, kL2RoundTrip);
  EXPECT_EQ(copy.counters[Counter::dram_read_sectors], kCopyBytes / kSectorBytes);
  // Two channels of 4 bytes a nanosecond.
  EXPECT_NEAR(alone(kDownload, {"dram.bus_width=32"}).cycles, 1000 + kCopyBytes / 8.0, 1000);
}

TEST(Copies, AMemsetOfPinnedMemoryCrossesTheLink) {
  const KernelTiming memset = alone({std::nullopt, pinned(), kCopyBytes});
  EXPECT_NEAR(memset.cycles, 1000 + kCyclesOnLink, kL2RoundTrip);
  EXPECT_EQ(memset.counters[Counter::host_sectors], kCopyBytes / kSectorBytes);
}

TEST(Copies, PageableMemoryIsSlower) {
  Transfer staged = kUpload;
  staged.source->memory = MemoryKind::pageable;
  EXPECT_NEAR(alone(staged).cycles, 1000 + 1200 + kCopyBytes / 8.0, kL2RoundTrip);
}

TEST(Copies, ANarrowRowTakesAWholeLinesTime) {
  const Transfer box = {Surface{0x1000, MemoryKind::pinned, 1024}, Surface{kData, MemoryKind::device, 1024}, 32, 1000,
                        2};
  EXPECT_NEAR(alone(box).cycles, 1000 + 1200 + 2000 * kLineBytes / 32.0, kL2RoundTrip);
}

TEST(Copies, OneDirectionTakesTurnsAndTheTwoOverlap) {
  TestProgram program;
  program.transfer(kUpload);
  program.transfer(kUpload, {.stream = 1});
  program.transfer(kDownload, {.stream = 2});
  const auto nodes = program.run();
  EXPECT_NEAR(gap_between(nodes[0], nodes[1]), 0, 40);
  EXPECT_EQ(start_of(nodes[2]), start_of(nodes[0]));
  EXPECT_NEAR(nodes[2].cycles, alone(kDownload).cycles, kCyclesOnLink / 10.0);
}

TEST(Copies, EachDirectionTakesAShareOfTheOther) {
  TestProgram program;
  program.transfer(kUpload);
  program.transfer(kDownload, {.stream = 1});
  // The upload begins later, since it must ask for its data.
  EXPECT_NEAR(program.run({"pcie.reverse_share=0.25"})[0].cycles - program.run()[0].cycles,
              (kCyclesOnLink - 1200) / 4.0, 200);
}

TEST(Copies, PassingBetweenAKernelAndACopyEngineIsSlow) {
  TestProgram program;
  program.launch(sleeper(500));
  program.transfer(kUpload, {.after = {{0}}});
  program.launch(sleeper(500), {.after = {{1}}});
  const auto nodes = program.run();
  EXPECT_NEAR(gap_between(nodes[0], nodes[1]), 3000, 40);
  EXPECT_EQ(gap_between(nodes[1], nodes[2]), 8000);
}

TEST(Copies, OnlyThoseWithinTheGpuNeedAnSm) {
  TestProgram program;
  program.launch(sleeper(20000, {.grid = {8}, .block = {1024}, .registers = 32}));
  program.transfer(kUpload, {.stream = 1});
  program.transfer({on_device(kData + (2 << 20)), on_device(kData + (3 << 20)), 64 << 10}, {.stream = 2});
  const auto nodes = program.run();
  EXPECT_LE(start_of(nodes[1]), 40);
  EXPECT_NEAR(start_of(nodes[2]), 20000 + 300, 100);
  EXPECT_EQ(nodes[2].counters[Counter::dram_read_sectors], (64 << 10) / kSectorBytes);
  EXPECT_EQ(nodes[2].counters[Counter::l2_write_sectors], (64 << 10) / kSectorBytes);
}

TEST(Memsets, ALargeOneRunsAtTheSpeedOfTheSmsPorts) {
  const auto cycles_for = [](uint64_t bytes) { return alone({std::nullopt, on_device(kData), bytes}).cycles; };
  // Four SMs of 32 bytes a cycle.
  EXPECT_NEAR(cycles_for(256 << 10) - cycles_for(128 << 10), (128 << 10) / (4.0 * 32), 150);
}

TEST(Memsets, TheFrontEndDoesASmallOneItself) {
  TestProgram program;
  program.launch(sleeper(500));
  program.transfer({std::nullopt, on_device(kData), 4096}, {.after = {{0}}});
  program.launch(sleeper(500), {.after = {{1}}});
  const auto nodes = program.run();
  EXPECT_EQ(nodes[1].cycles, 700);
  EXPECT_EQ(gap_between(nodes[0], nodes[2]), 700 + 900 + 1600);
}

KernelTiming on_pinned_memory(TestKernel kernel) {
  kernel.host_memory = {{kData, 1 << 20}};
  TestProgram program;
  program.launch(kernel);
  program.launch(kernel, {.after = {{0}}});
  return program.run()[1];
}

TEST(HostMemory, EveryLaunchsLoadCrossesPcie) {
  const KernelTiming timing = on_pinned_memory(streamer(false, kData, 1, 1));
  EXPECT_NEAR(timing.cycles - simulate(streamer(false, kData, 1, 1)).cycles, 1200 - (60 + 200 + 15), 20);
  EXPECT_EQ(timing.counters[Counter::host_sectors], 4);
  EXPECT_EQ(timing.counters[Counter::l2_read_sectors], 0);
}

TEST(HostMemory, KernelsReadAndWriteItAtTheSpeedOfTheLink) {
  for (const bool writes : {false, true}) {
    const auto cycles_for = [&](int turns) { return on_pinned_memory(streamer(writes, kData, 16, turns)).cycles; };
    EXPECT_NEAR(cycles_for(400) - cycles_for(200), 16 * 200 * kLineBytes / 32.0, 200) << writes;
  }
}

}  // namespace
}  // namespace warpglass
