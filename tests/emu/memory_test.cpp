#include <fmt/format.h>

#include "emu/comparison.h"
#include "small_launch.h"

namespace warpglass {
namespace {

using testing::ElementsAre;

TEST(Loads, ExtendNarrowValues) {
  SmallLaunch launch("LDG.E.S8 R6, [R2.64+0x1]\nLDG.E.U16 R7, [R2.64+0x2]\nSTG.E.64 [R2.64+0x8], R6", 1);
  launch.word(0) = 0x9abc8500;
  launch.run();
  EXPECT_THAT(launch.words(2, 2), ElementsAre(0xffffff85, 0x9abc));
}

TEST(GenericAddress, ReachesTheSpaceOfItsWindow) {
  SmallLaunch launch(R"(
    LDC.64 R6, c[0x0][0x20]
    VIADD R6, R6, 0xfffd00
    ISETP.EQ.AND P0, PT, R0, 0x1, PT
    @P0 S2R R7, SR_SWINHI
    @P0 MOV R6, 0x400
    ISETP.EQ.AND P0, PT, R0, 0x2, PT
    @P0 LDC.64 R6, c[0x0][0x210]
    VIADD R8, R0, 0x7
    ST.E [R6.64], R8
    LDL R8, [0xfffd00]
    LDS R9, [0x400]
    @!P0 STG.E [R4.64+0x10], R8
    STG.E [R2.64+0x4], R9)",
                     3);
  launch.run();
  EXPECT_THAT(launch.words(0, 6), ElementsAre(9, 8, 0, 0, 7, 0));
  EXPECT_THAT(launch.steps("ST.E").at(0).spaces,
              testing::UnorderedElementsAre(Space::global, Space::shared, Space::local));
}

TEST(AsyncCopy, FillsWithZerosWhatItDoesNotRead) {
  SmallLaunch launch(R"(
    STS.64 [0x400], R2
    STS.64 [0x410], R2
    LDGSTS.E.64 [0x400], [R2.64], !PT
    LDGSTS.E.64.ZFILL [0x410], [R2.64+0x3]
    LDS.64 R8, [0x400]
    LDS.64 R10, [0x410]
    STG.E.128 [R2.64+0x10], R8)",
                     1);
  launch.word(0) = launch.word(1) = 0x11223344;
  launch.run();
  EXPECT_THAT(launch.words(4, 4), ElementsAre(0, 0, 0x11223344, 0x44));
}

// The thread's index goes through memory and then becomes an address.
TEST(Skipping, ComputesAStoreOnceALoadThatMattersMeetsIt) {
  for (const char* const way :
       {"STG.E [R4.64+0x400], R6\nLDG.E R7, [R4.64+0x400]", "STL [0xfffd00], R6\nLDL R7, [0xfffd00]",
        "STG.E [R4.64+0x400], R6\nLDGSTS.E [R0.X4+0x400], [R4.64+0x400]\nLDS R7, [R0.X4+0x400]"}) {
    SmallLaunch launch(fmt::format("IMAD R6, R0, 0x8, RZ\n{}\nSTG.E [R7.U32+UR2], R0", way));
    launch.run();
    EXPECT_EQ(launch.word(6), 3);
    EXPECT_GT(launch.restarts_when_skipping, 0) << way;
  }
}

TEST(Skipping, UndoesTheStoresOfTheRunThatItAbandons) {
  SmallLaunch launch(R"(
    MOV R8, 0x4
    ATOMG.E.ADD.STRONG.GPU PT, R6, [R2.64+0x800], R8
    STG.E [R4.64+0x400], R6
    LDG.E R7, [R4.64+0x400]
    STG.E [R7.U32+UR2], R0)");
  launch.run();
  EXPECT_EQ(launch.restarts_when_skipping, 1);
}

TEST(Skipping, LeavesValuesThatReachNoAddressUncomputed) {
  SmallLaunch launch("STG.E [R4.64], R0");
  emulate(launch.before, launch.gpu, {.needs_output = false});
  EXPECT_EQ(launch.word(5), 0);
}

TEST(Threads, ARaceBetweenBlocksGivesOneTrace) {
  SmallLaunch launch("LDG.E R6, [R2.64]\nVIADD R6, R6, 0x4\nSTG.E [R2.64], R6\nSTG.E [R6.U32+UR2], R1", 1, 600);
  launch.run();
  EXPECT_GT(emulate(launch.before, launch.gpu, {3, launch.trace_path()}).restarts, 0);
}

TEST(MemorySource, SuppliesWhatIsTouchedAndGetsItBackAsItWas) {
  SmallLaunch launch("LDG.E R6, [R4.64+0x40]\nVIADD R6, R6, 0x1\nSTG.E [R4.64+0x1000], R6");
  launch.before.regions.clear();
  const MemorySource source = [](Address address) {
    return Region{{address / 128 * 128, 128}, false, Buffer(std::string(128, '\1'))};
  };
  const EmulationResult result = emulate(launch.before, launch.gpu, {.memory_source = source});
  std::vector<std::tuple<Address, bool, char, char>> pieces;
  for (size_t at = 0; at < result.fetched.size(); ++at) {
    pieces.emplace_back(result.fetched[at].address - SmallLaunch::kBase, result.fetched[at].written,
                        result.fetched[at].content.data()[0], launch.before.regions.at(at).content.data()[0]);
  }
  EXPECT_THAT(pieces,
              ElementsAre(std::tuple(0, false, 1, 1), std::tuple(128, false, 1, 1), std::tuple(0x1000, true, 1, 2)));
}

// Compares with a GPU that computed what we do, but for one word.
Comparison compare_with_one_change(SmallLaunch& launch, size_t word, uint32_t change) {
  Snapshot after = launch.before;
  emulate(after, launch.gpu);
  GpuResult expected = {after.regions[0].content};
  reinterpret_cast<uint32_t*>(expected[0].data())[word] ^= change;
  return compare_with_gpu(launch.before, after, expected, launch.gpu);
}

TEST(Comparison, NamesTheFirstWrongByteAndTheInstructionThatStoredIt) {
  SmallLaunch launch("STG.E [R4.64], R0");
  EXPECT_EQ(compare_with_one_change(launch, 3, 0).verdict, Verdict::exact);
  const Comparison comparison = compare_with_one_change(launch, 3, 0x100);
  EXPECT_EQ(comparison.verdict, Verdict::wrong);
  EXPECT_EQ(comparison.first_difference, SmallLaunch::kBase + 13);
  EXPECT_EQ(comparison.differing_bytes, 1);
  EXPECT_THAT(comparison.detail, HasSubstr("stored by 0x0060 `STG.E [R4.64], R0`"));
  EXPECT_THAT(compare_with_one_change(launch, 99, 1).detail, HasSubstr("no instruction stored it"));
}

TEST(Comparison, JudgesASumThatCancelsByHowFarAnotherOrderMovesIt) {
  // Three blocks add 1, 2^24 and -2^24. That gives 0, and 1 in reverse.
  SmallLaunch launch(R"(
    S2R R7, SR_CTAID.X
    MOV R6, 0x3f800000
    ISETP.EQ.AND P0, PT, R7, 0x1, PT
    @P0 MOV R6, 0x4b800000
    ISETP.EQ.AND P0, PT, R7, 0x2, PT
    @P0 MOV R6, 0xcb800000
    REDG.E.ADD.F32.FTZ.RN.STRONG.GPU [R2.64], R6)",
                     1, 3);
  EXPECT_EQ(compare_with_one_change(launch, 0, std::bit_cast<uint32_t>(2.0F)).verdict, Verdict::order_dependent);
  EXPECT_EQ(compare_with_one_change(launch, 0, std::bit_cast<uint32_t>(8.0F)).verdict, Verdict::wrong);
}

TEST(Comparison, ForgivesRoundingOnlyWhereFloatAtomicsLanded) {
  SmallLaunch launch("MOV R6, 0x3f8ccccd\nREDG.E.ADD.F32.FTZ.RN.STRONG.GPU [R2.64], R6\nSTG.E [R2.64+0x4], R6");
  EXPECT_EQ(compare_with_one_change(launch, 0, 1).verdict, Verdict::close);
  EXPECT_EQ(compare_with_one_change(launch, 0, 1 << 20).verdict, Verdict::wrong);
  EXPECT_EQ(compare_with_one_change(launch, 1, 1).verdict, Verdict::wrong);
}

// Each block takes its predecessor's prefix if that is ready, and else adds the inputs up backward. Inputs are at word
// 0, prefixes at word 64.
SmallLaunch look_back_scan(const char* add) {
  return SmallLaunch(fmt::format(R"(
    IMAD.WIDE R4, R1, 0x4, R2
    LDG.E R6, [R4.64]
    LDG.E.STRONG.GPU R7, [R4.64+0xfc]
    ISETP.NE.AND P0, PT, R7, RZ, PT
    @P0 BRA $add
    MOV R8, R1
    back:
    ISETP.EQ.AND P1, PT, R8, RZ, PT
    @P1 BRA $add
    VIADD R8, R8, 0xffffffff
    IMAD.WIDE R10, R8, 0x4, R2
    LDG.E R9, [R10.64]
    {}
    BRA $back
    add:
    {}
    STG.E.STRONG.GPU [R4.64+0x100], R6)",
                                 fmt::format(fmt::runtime(add), "R9"), fmt::format(fmt::runtime(add), "R7")),
                     1, 40);
}

TEST(Comparison, ForgivesRoundingInAScanThatLooksBack) {
  for (const bool is_float : {true, false}) {
    SmallLaunch launch = look_back_scan(is_float ? "FADD R6, R6, {}" : "IADD3 R6, R6, {}, RZ");
    for (uint32_t block = 0; block < 40; ++block) launch.word(block) = std::bit_cast<uint32_t>(1.0F / (block + 3));
    EXPECT_EQ(compare_with_one_change(launch, 64 + 30, 1).verdict, is_float ? Verdict::close : Verdict::wrong);
    EXPECT_EQ(compare_with_one_change(launch, 64 + 30, 1 << 20).verdict, Verdict::wrong);
    EXPECT_EQ(compare_with_one_change(launch, 30, 1).verdict, Verdict::wrong);
  }
}

TEST(Comparison, CallsOrderDependentOnlyWhatASecondScheduleChanges) {
  SmallLaunch launch("STG.E [R2.64], R0\nSTG.E [R4.64+0x100], R0", 64);
  EXPECT_EQ(compare_with_one_change(launch, 0, 1).verdict, Verdict::order_dependent);
  EXPECT_EQ(compare_with_one_change(launch, 70, 1).verdict, Verdict::wrong);
}

}  // namespace
}  // namespace warpglass
