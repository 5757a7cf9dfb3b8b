#include "lean/launch_groups.h"

#include <gmock/gmock.h>

#include <cstring>

#include "gpu/gpu_file.h"
#include "support/errors.h"
#include "support/listing.h"

namespace warpglass {
namespace {

constexpr Address kArrays = 0x7f0000000000;
constexpr uint32_t kArrayBytes = 1 << 16;

// Each thread loads its word of the input, and stores it if its index is below the limit.
constexpr const char* kStart = R"(
S2R R0, SR_TID.X
S2R R1, SR_CTAID.X
IMAD R0, R1, 0x20, R0
MOV R6, 0x4
IMAD.WIDE R2, R0, R6, c[0x0][0x210]
IMAD.WIDE R4, R0, R6, c[0x0][0x218]
ISETP.GE.AND P0, PT, R0, c[0x0][0x220], PT
@P0 EXIT
LDG.E R7, [R2.64]
)";
constexpr const char* kScale = "IMAD R7, R7, c[0x0][0x224], RZ\nSTG.E [R4.64], R7\nEXIT";
// As many stores as the word says.
constexpr const char* kRagged = R"(
STG.E [R4.64], R7
VIADD R7, R7, 0xffffffff
ISETP.GT.AND P0, PT, R7, RZ, PT
@P0 BRA 0x90
EXIT)";

class Grouping : public testing::Test {
 protected:
  struct Arguments {
    uint64_t input = kArrays;
    uint64_t output = kArrays + 8 * uint64_t{kArrayBytes};
    uint32_t limit = 32;
    uint32_t scale = 1;
    uint64_t unused = 0;
  };

  Grouping() { regions.push_back({{kArrays, 16 * uint64_t{kArrayBytes}}, false, Buffer(16 * uint64_t{kArrayBytes})}); }

  static Address array(uint64_t number) { return kArrays + number * kArrayBytes; }
  std::span<uint32_t> words(Address from, size_t count) {
    return {reinterpret_cast<uint32_t*>(regions[0].content.data() + (from - kArrays)), count};
  }

  LaunchGroups::Taken take(const char* rest, Arguments arguments) {
    Snapshot launch = {{.shape = {.grid = {blocks}, .block = {32}, .registers = 16}},
                       listing_of(std::string(kStart) + rest)};
    launch.parameters.assign(reinterpret_cast<const char*>(&arguments), sizeof arguments);
    return groups.take(launch, lazy_memory_of(regions), [&] { ++waits; }, gpu, {});
  }

  // With every word of a large input the same.
  LaunchGroups::Taken take_large(uint64_t number, uint32_t turns) {
    blocks = kArrayBytes / 128;
    std::ranges::fill(words(array(number), kArrayBytes / 4), turns);
    return take(kRagged, {.input = array(number), .limit = kArrayBytes});
  }

  const GpuConfig gpu = load_gpu("h100");
  std::vector<Region> regions;
  LaunchGroups groups;
  uint32_t blocks = 1;
  int waits = 0;
};

TEST_F(Grouping, ARepeatNeedsNoEmulationAndKeepsItsOwnAddresses) {
  EXPECT_THAT(take(kScale, {}).lean.memory, testing::IsEmpty());
  const LaunchGroups::Taken repeat = take(kScale, {.input = array(3), .output = array(1), .scale = 7});
  EXPECT_FALSE(repeat.was_emulated);
  EXPECT_EQ(waits, 1);
  EXPECT_EQ(repeat.lean.work.read.at(0).address, array(3));
  EXPECT_EQ(repeat.lean.work.written.at(0).address, array(1));
}

TEST_F(Grouping, ASteeringScalarAnAlignmentOrAnAliasMakesAnotherGroup) {
  take(kScale, {});
  EXPECT_TRUE(take(kScale, {.limit = 9}).was_emulated);
  EXPECT_TRUE(take(kScale, {.input = kArrays + 4}).was_emulated);
  EXPECT_TRUE(take(kScale, {.output = kArrays}).was_emulated);
}

TEST_F(Grouping, OfATableOfParametersOnlyTheEntriesThatAreLoadedCount) {
  for (const std::string load :
       {"LDC R7, c[0x0][R1+0x224]", "S2UR UR4, SR_CTAID.X\nULDC UR4, c[0x0][UR4+0x224]\nMOV R7, UR4"}) {
    const std::string rest = load + "\nISETP.GT.AND P0, PT, R7, 0x1, PT\n@P0 STG.E [R4.64], R7\nEXIT";
    take(rest.c_str(), {});
    EXPECT_FALSE(take(rest.c_str(), {.unused = 5}).was_emulated);
    EXPECT_TRUE(take(rest.c_str(), {.scale = 5}).was_emulated);
  }
}

TEST_F(Grouping, APointerThatEndsAnArrayCountsByItsDistance) {
  constexpr const char* kFill =
      "IADD3 R2, R2, 0x80, RZ\nISETP.LT.U32.AND P0, PT, R2, R4, PT\n@P0 STG.E [R2.64], RZ\n@P0 BRA 0x90\nEXIT";
  take(kFill, {.input = array(1), .output = array(1) + 1024});
  EXPECT_FALSE(take(kFill, {.input = array(2), .output = array(2) + 1024}).was_emulated);
  EXPECT_TRUE(take(kFill, {.input = array(2), .output = array(2) + 4096}).was_emulated);
}

TEST_F(Grouping, TheMemoryOfOldGroupsIsLetGo) {
  groups = LaunchGroups({.held_bytes = 1024});
  const std::weak_ptr<const Buffer> first = take(kRagged, {}).lean.memory.at(0).content;
  EXPECT_FALSE(first.expired());
  for (uint32_t limit = 33; limit < 50; ++limit) take(kRagged, {.limit = limit});
  EXPECT_TRUE(first.expired());
}

TEST_F(Grouping, SmallArraysThatSteerAreComparedForEveryLaunch) {
  const auto take_lengths = [&](uint64_t number) { return take(kRagged, {.input = array(number), .limit = 3}); };
  const LaunchGroups::Taken first = take_lengths(0);
  ASSERT_EQ(first.lean.memory.size(), 1);
  EXPECT_EQ(first.lean.memory[0].content->size(), 12);
  take_lengths(1);
  words(array(2), 4)[3] = 9;  // beside what is loaded
  EXPECT_FALSE(take_lengths(2).was_emulated);
  words(array(3), 3)[2] = 9;
  const LaunchGroups::Taken ragged = take_lengths(3);
  EXPECT_EQ(ragged.lean.origin, LeanOrigin::emulated);
  EXPECT_GE(ragged.lean.work.instructions, first.lean.work.instructions + 32);
}

TEST_F(Grouping, LargeArraysAreSavedWithinTheBudgetAndThenOnlyIfTheyChangeTheWork) {
  groups = LaunchGroups({.small_bytes = 1024, .large_bytes = 2 * uint64_t{kArrayBytes}});
  EXPECT_EQ(take_large(0, 1).lean.origin, LeanOrigin::emulated);
  const LeanLaunch second = take_large(1, 1).lean;
  EXPECT_EQ(second.origin, LeanOrigin::emulated);
  const LeanLaunch third = take_large(2, 1).lean;
  EXPECT_EQ(third.origin, LeanOrigin::approximated);
  EXPECT_EQ(third.memory.at(0).address, array(2));
  EXPECT_EQ(third.memory[0].content, second.memory.at(0).content);

  std::ranges::fill(words(array(3) + kArrayBytes / 2, 1000), 50);
  const LeanLaunch uneven = take(kRagged, {.input = array(3), .limit = kArrayBytes}).lean;
  EXPECT_EQ(uneven.origin, LeanOrigin::emulated);
  EXPECT_GT(uneven.work.instructions, third.work.instructions * 1.5);
}

TEST_F(Grouping, CostlyLaunchesAreEmulatedNowAndThenUntilTheyDiffer) {
  groups = LaunchGroups({.small_bytes = 1024, .large_bytes = 0, .lean_cost = 0});
  std::vector<int> emulated;
  for (int turn = 1; turn <= 18; ++turn) {
    if (take_large(turn % 4, turn < 16 ? 1 : 2).was_emulated) emulated.push_back(turn);
  }
  EXPECT_THAT(emulated, testing::ElementsAre(1, 2, 16, 17, 18));
}

TEST_F(Grouping, AStoreMayReachPastTheMemoryThatWasSaved) {
  const TemporaryFolder folder;
  Snapshot launch = take("LDC.64 R2, c[0x0][0x210]\nSTG.E.64 [R2.64], R4\nEXIT", {}).lean.launch;
  launch.regions = {{{array(0) + 4, 8}, false, Buffer(8)}};
  trace_lean_launch(launch, gpu, {.trace_path = folder.path() / "trace"});
  EXPECT_GT(TraceFile(folder.path() / "trace").info().warp_instructions, 0);
}

TEST_F(Grouping, ALaunchThatIsSteeredByMemoryThatWasNotSavedSaysSo) {
  const TemporaryFolder folder;
  const Snapshot launch = take(kRagged, {}).lean.launch;
  EXPECT_THAT(kernel_error_of([&] { trace_lean_launch(launch, gpu, {.trace_path = folder.path() / "trace"}); }),
              testing::HasSubstr("the lean capture lacks the memory at 0x7f0000000000"));
}

}  // namespace
}  // namespace warpglass
