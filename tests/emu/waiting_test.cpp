// A trace records what a warp waited for, and not how often it asked.
#include "small_launch.h"
#include "trace/trace_reader.h"

namespace warpglass {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kDelay = R"(
  MOV R10, 0x2000
  delay:
  VIADD R10, R10, 0xffffffff
  ISETP.NE.AND P3, PT, R10, RZ, PT
  @P3 BRA $delay
)";

// Warp 0 runs `waiter`. One thread of warp 1 runs `signaller` after a delay. A barrier at 0x400 expects one arrival.
std::string two_warps(std::string_view waiter, std::string_view signaller) {
  return fmt::format(R"(
    UMOV UR4, 0x1ffffe
    UMOV UR5, 0x7ffff800
    ISETP.EQ.AND P0, PT, R0, RZ, PT
    @P0 SYNCS.EXCH.64 URZ, [0x400], UR4
    @P0 STS [0x408], RZ
    BAR.SYNC 0x0
    ISETP.GT.AND P0, PT, R0, 0x20, PT
    @P0 EXIT
    ISETP.EQ.AND P0, PT, R0, 0x20, PT
    @P0 BRA $signal
    {}
    EXIT
    signal:
    {}
    {})",
                     waiter, kDelay, signaller);
}

constexpr std::string_view kArrive = "SYNCS.ARRIVE.TRANS64.A1T0 RZ, [0x400], RZ\n";

TEST(MbarrierWait, IsOneCheckWhetherItSleepsOrSpins) {
  for (const char* const kind : {".TRYWAIT", ""}) {
    SmallLaunch launch(
        two_warps(fmt::format("top:\nSYNCS.PHASECHK.TRANS64{} P1, [0x400], RZ\n@!P1 BRA $top", kind), kArrive), 64);
    launch.run();
    const std::vector<TracedStep> checks = launch.steps("SYNCS.PHASECHK");
    ASSERT_EQ(checks.size(), 1) << kind;
    EXPECT_EQ(checks[0].mbarrier_events.at(0).action, MbarrierAction::wait);
    EXPECT_EQ(checks[0].mbarrier_events.at(0).count, 1);
  }
}

TEST(MbarrierWait, CountsPhasesFromTheStartOfTheBlock) {
  SmallLaunch launch(two_warps("top:\nSYNCS.PHASECHK.TRANS64.TRYWAIT P1, [0x400], RZ\n@!P1 BRA $top",
                               fmt::format("{0}{0}{0}", kArrive)),
                     64);
  launch.run();
  EXPECT_EQ(launch.steps("SYNCS.PHASECHK").at(0).mbarrier_events.at(0).count, 3);
}

TEST(MbarrierWait, APeekFailsIfNothingElseCanMove) {
  SmallLaunch launch(
      two_warps("SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [0x400], RZ\nSEL R6, 0x1, 0x2, P1\nSTG.E [R4.64], R6", "NOP"), 64);
  launch.run();
  EXPECT_EQ(launch.word(0), 2);
  EXPECT_THAT(launch.steps("SYNCS.PHASECHK").at(0).mbarrier_events, IsEmpty());
}

TEST(Mbarrier, SetUpByAPlainStoreIsInitialisedAtItsFirstUse) {
  SmallLaunch launch(fmt::format("MOV R6, 0x1ffffa\nMOV R7, 0xffffe800\nSTS.64 [0x400], R6\n{}", kArrive), 1);
  launch.run();
  const std::vector<MbarrierEvent> events = launch.steps("SYNCS").at(0).mbarrier_events;
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(std::tuple(events[0].action, events[0].count, events[0].bytes), std::tuple(MbarrierAction::init, 3, 1));
}

TEST(Mbarrier, AWarpsArrivalsMayEndSeveralPhases) {
  SmallLaunch launch(fmt::format(R"(
    UMOV UR4, 0x1ffffe
    UMOV UR5, 0x7ffff800
    SYNCS.EXCH.64 URZ, [0x400], UR4
    {}
    SYNCS.PHASECHK.TRANS64 P1, [0x400], 0x80000000)",
                                 kArrive));
  launch.run();
  EXPECT_EQ(launch.steps("SYNCS.PHASECHK").at(0).mbarrier_events.at(0).count, 32);
}

TEST(Mbarrier, AThreadThatDropsOutIsMadeUpForInLaterPhases) {
  SmallLaunch launch(fmt::format(R"(
    UMOV UR4, 0x1ffffc
    UMOV UR5, 0x7ffff000
    SYNCS.EXCH.64 URZ, [0x400], UR4
    SYNCS.ARRIVE.TRANS64.OPTOUT.A1T0 RZ, [0x400], RZ
    {0}{0}
    SYNCS.PHASECHK.TRANS64 P1, [0x400], 0x80000000)",
                                 kArrive),
                     1);
  launch.run();
  EXPECT_EQ(launch.steps("SYNCS.ARRIVE").at(2).mbarrier_events.at(0).count, 2);
  EXPECT_EQ(launch.steps("SYNCS.PHASECHK").at(0).mbarrier_events.at(0).count, 2);
}

TEST(SharedPoll, LeavesOneTurn) {
  SmallLaunch launch(
      two_warps("top:\nYIELD\nLDS R6, [0x408]\nISETP.EQ.AND P1, PT, R6, RZ, PT\n@P1 BRA $top", "STS [0x408], R0"), 64);
  launch.run();
  EXPECT_EQ(launch.steps("LDS").size(), 1);
}

TEST(GlobalPoll, WithBackOffLeavesOneTurnAndTheStoresThatEndedIt) {
  SmallLaunch launch(two_warps(R"(
    top:
    VIADD R7, R7, 0x10
    NANOSLEEP R7
    LDG.E.STRONG.GPU R6, [R2.64+0x8]
    ISETP.NE.AND P1, PT, R6, 0x40, PT
    @P1 BRA $top)",
                               "STG.E.STRONG.GPU [R2.64+0x8], R0\nREDG.E.ADD.STRONG.GPU [R2.64+0x8], R0"),
                     64);
  launch.run();
  const std::vector<TracedStep> loads = launch.steps("LDG");
  ASSERT_EQ(loads.size(), 1);
  ASSERT_EQ(loads[0].store_waits.size(), 1);
  EXPECT_EQ(loads[0].store_waits[0].word, SmallLaunch::kBase + 8);
  EXPECT_EQ(loads[0].store_waits[0].stores, 2);
  EXPECT_THAT(TraceFile(launch.trace_path()).info().awaited_words, ElementsAre(SmallLaunch::kBase + 8));
}

TEST(GlobalPoll, WaitsForAPlainStoreThatFollowsAFence) {
  SmallLaunch launch(two_warps("top:\nLDG.E.STRONG.GPU R6, [R2.64+0x8]\nISETP.EQ.AND P1, PT, R6, RZ, PT\n@P1 BRA $top",
                               "MEMBAR.SC.GPU\nCCTL.IVALL\nSTG.E [R2.64+0x8], R0"),
                     64);
  launch.run();
  const std::vector<TracedStep> loads = launch.steps("LDG");
  ASSERT_EQ(loads.size(), 1);
  ASSERT_EQ(loads[0].store_waits.size(), 1);
  EXPECT_EQ(loads[0].store_waits[0].stores, 1);
}

TEST(GlobalPoll, ACompareAndSwapThatFailsAndGoesOnIsNoWait) {
  SmallLaunch launch(R"(
    MOV R7, 0x1
    top:
    ATOMG.E.CAS.STRONG.GPU PT, R8, [R2], RZ, R7
    IADD3 R2, R2, 0x4, RZ
    ISETP.NE.AND P1, PT, R8, RZ, PT
    @P1 BRA $top)",
                     1, 3);
  launch.run();
  EXPECT_THAT(launch.words(0, 4), ElementsAre(1, 1, 1, 0));
  EXPECT_THAT(TraceFile(launch.trace_path()).info().awaited_words, IsEmpty());
}

TEST(GlobalPoll, ACountedLoopOfVolatileLoadsKeepsEveryTurn) {
  SmallLaunch launch(
      "top:\nLDG.E.STRONG.SYS R6, [R2.64]\nVIADD R7, R7, 0x1\nISETP.LT.AND P1, PT, R7, 0x9, PT\n@P1 BRA $top");
  launch.run();
  EXPECT_EQ(launch.steps("LDG").size(), 9);
}

TEST(GlobalPoll, OutlastsABlockThatIsFarAhead) {
  SmallLaunch launch(R"(
    ISETP.EQ.AND P0, PT, R1, RZ, PT
    @P0 BRA $poll
    sleep:
    NANOSLEEP 0xf4240
    VIADD R7, R7, 0x1
    ISETP.LT.AND P1, PT, R7, 0x8, PT
    @P1 BRA $sleep
    STG.E.STRONG.GPU [R2.64], R7
    poll:
    LDG.E.STRONG.GPU R6, [R2.64]
    ISETP.EQ.AND P1, PT, R6, RZ, PT
    @P1 BRA $poll)",
                     1, 2);
  launch.run();
  EXPECT_EQ(launch.steps("LDG").size(), 1);
}

// Block b waits, all its threads together, until the word is b + `offset`, and then counts it up.
std::string semaphore(int offset) {
  return fmt::format(R"(
    VIADD R8, R1, {:#x}
    ISETP.EQ.AND P1, PT, R0, RZ, PT
    MOV R6, -0x1
    top:
    @P1 LDG.E.STRONG.GPU R6, [R2.64]
    ISETP.NE.AND P0, PT, R6, R8, PT
    BAR.RED.AND 0x0, P0
    B2R.RESULT RZ, P0
    @P0 BRA $top
    {}
    VIADD R8, R8, 0x1
    @P1 STG.E.STRONG.GPU [R2.64], R8)",
                     offset, kDelay);
}

TEST(BlockPoll, TakesOneTurnForEachStoreThatItSees) {
  SmallLaunch launch(semaphore(0), 64, 3);
  launch.run();
  EXPECT_EQ(launch.word(0), 3);
  std::vector<uint64_t> awaited;
  for (const TracedStep& step : launch.steps("LDG", 2))
    awaited.push_back(step.store_waits.empty() ? 0 : step.store_waits[0].stores);
  EXPECT_THAT(awaited, ElementsAre(0, 1, 2));
  EXPECT_EQ(launch.steps("BAR", 2, 1).size(), 3);
}

TEST(BlockPoll, ThatNoStoreWillEndIsADeadlock) {
  EXPECT_THAT(SmallLaunch(semaphore(1), 64, 3).error(),
              testing::AllOf(HasSubstr("deadlock"), HasSubstr("polls memory")));
}

TEST(CompareAndSwap, ThatUpdatesAValueWaitsForNobody) {
  SmallLaunch launch(R"(
    again:
    MOV R8, R6
    VIADD R9, R8, 0x2
    ATOMG.E.CAS.STRONG.GPU PT, R6, [R2], R8, R9
    ISETP.NE.AND P0, PT, R6, R8, PT
    @P0 BRA $again)",
                     4, 4);
  launch.run();
  EXPECT_EQ(launch.word(0), 32);
  EXPECT_THAT(TraceFile(launch.trace_path()).info().awaited_words, IsEmpty());
}

TEST(Lock, EachHolderWaitsForTheReleaseBeforeAndNoFailedTryIsLeft) {
  SmallLaunch launch(fmt::format(R"(
    MOV R7, 0x1
    spin:
    ATOMG.E.CAS.STRONG.GPU PT, R6, [R2], RZ, R7
    ISETP.NE.AND P0, PT, R6, RZ, PT
    @P0 BRA $spin
    {}
    ATOMG.E.EXCH.STRONG.GPU PT, RZ, [R2.64], RZ)",
                                 kDelay),
                     1, 4);
  EXPECT_TRUE(launch.run().blocks_interacted);
  std::vector<uint64_t> awaited;
  for (uint64_t block = 0; block < 4; ++block) {
    const std::vector<TracedStep> tries = launch.steps("ATOMG.E.CAS", block);
    ASSERT_EQ(tries.size(), 1);
    awaited.push_back(tries[0].store_waits.empty() ? 0 : tries[0].store_waits[0].stores);
  }
  EXPECT_THAT(awaited, testing::UnorderedElementsAre(0, 2, 4, 6));
}

TEST(TileCounter, SharesWorkEvenlyAndRecordsNoWait) {
  SmallLaunch launch(fmt::format(R"(
    MOV R7, 0x1
    next:
    ATOMG.E.ADD.STRONG.GPU PT, R6, [R2.64+0x1000], R7
    ISETP.GE.AND P0, PT, R6, 0x18, PT
    @P0 EXIT
    {}
    VIADD R8, R8, 0x1
    STG.E [R4.64], R8
    BRA $next)",
                                 kDelay),
                     1, 8);
  launch.run();
  EXPECT_THAT(launch.words(0, 8), testing::Each(3));
  for (const TracedStep& step : launch.steps("ATOMG", 5)) EXPECT_THAT(step.store_waits, IsEmpty());
  EXPECT_TRUE(TraceFile(launch.trace_path()).info().residency.has_value());
}

TEST(Reductions, DoNotTieATraceToOneResidency) {
  SmallLaunch launch("REDG.E.ADD.STRONG.GPU [R2.64], R0", 32, 8);
  EXPECT_FALSE(launch.run().blocks_interacted);
  EXPECT_EQ(launch.word(0), 8 * 496);
}

TEST(CooperativeLaunch, SynchronisesTheGridThroughTheDriversWorkspace) {
  SmallLaunch launch(R"(
    STG.E [R4.64], R1
    LDC R10, c[0x0][0x48]
    LDC R11, c[0x0][0x44]
    ISETP.EQ.AND P0, PT, R1, RZ, PT
    SEL R7, 0x7ffffffd, 0x1, P0
    ATOM.E.ADD.STRONG.GPU PT, R7, [R10.64+0x4], R7
    top:
    LD.E.STRONG.GPU R6, [R10.64+0x4]
    LOP3.LUT R6, R6, R7, RZ, 0x3c, !PT
    ISETP.GT.AND P0, PT, R6, -0x1, PT
    @P0 BRA $top
    LDG.E R6, [R2.64+0xc]
    STG.E [R4.64+0x100], R6)",
                     1, 4);
  launch.shape().cooperative = true;
  launch.run();
  EXPECT_THAT(launch.words(64, 4), testing::Each(3));
  for (uint64_t block = 0; block < 4; ++block) EXPECT_EQ(launch.steps("LD.", block).at(0).store_waits.at(0).stores, 4);
}

}  // namespace
}  // namespace warpglass
