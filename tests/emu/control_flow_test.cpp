#include "small_launch.h"

namespace warpglass {
namespace {

using testing::Each;
using testing::ElementsAre;

std::vector<LaneMask> active_lanes_of(const std::vector<TracedStep>& steps) {
  std::vector<LaneMask> masks;
  masks.reserve(steps.size());
  for (const TracedStep& step : steps) masks.push_back(step.active);
  return masks;
}

TEST(Divergence, TheFallThroughRunsFirstAndBsyncMergesTheLanes) {
  SmallLaunch launch(R"(
    BSSY B0, $join
    ISETP.LT.AND P0, PT, R0, 0x4, PT
    @P0 BRA $few
    VIADD R6, RZ, 0x1
    BRA $join
    few:
    VIADD R6, RZ, 0x2
    join:
    BSYNC B0
    STG.E [R4.64], R6)");
  launch.run();
  EXPECT_THAT(active_lanes_of(launch.steps("VIADD")), ElementsAre(0xfffffff0, 0xf));
  EXPECT_THAT(active_lanes_of(launch.steps("STG")), ElementsAre(kAllLanes));
  EXPECT_THAT(launch.words(3, 2), ElementsAre(2, 1));
}

TEST(Divergence, SplitsDoNotMergeJustBecauseTheyMeet) {
  SmallLaunch launch("ISETP.LT.AND P0, PT, R0, 0x4, PT\n@P0 BRA $after\nNOP\nafter:\nSTG.E [R4.64], R0");
  launch.run();
  EXPECT_THAT(active_lanes_of(launch.steps("STG")), ElementsAre(0xfffffff0, 0xf));
}

TEST(Divergence, AJumpTableSendsEachLaneItsOwnWay) {
  SmallLaunch launch(R"(
    LOP3.LUT R6, R0, 0x1, RZ, 0xc0, !PT
    IMAD.WIDE.U32 R6, R6, 0x20, RZ
    MOV R9, 0x10
    BRX R6 0x0
    STG.E [R4.64], R0
    EXIT
    STG.E [R2.64+UR8], R9)");
  launch.run();
  EXPECT_THAT(launch.words(0, 5), ElementsAre(0x10, 0, 2, 0, 4));
}

TEST(Calls, ReturnToTheAddressInARegister) {
  SmallLaunch launch(R"(
    MOV R20, $back
    MOV R21, 0x0
    CALL.REL.NOINC $triple
    back:
    IMAD.WIDE.U32 R6, R6, 0x4, R2
    STG.E [R6.64], R0
    EXIT
    triple:
    IMAD R6, R0, 0x3, RZ
    RET.REL.NODEC R20 0x0)");
  launch.run();
  EXPECT_THAT(launch.words(3, 4), ElementsAre(1, 0, 0, 2));
}

TEST(BlockBarrier, CountsAWarpWhoseOtherLanesExitLater) {
  SmallLaunch launch(R"(
    LOP3.LUT P0, RZ, R0, 0x10, RZ, 0xc0, !PT
    @P0 BRA $leave
    STS [R0.X4+0x400], R0
    BAR.SYNC 0x0
    LOP3.LUT R6, R0, 0x20, RZ, 0x3c, !PT
    LDS R6, [R6.X4+0x400]
    STG.E [R4.64], R6
    leave:)",
                     64);
  launch.run();
  EXPECT_EQ(launch.word(1), 33);
  ASSERT_EQ(launch.steps("BAR").size(), 1);
  EXPECT_EQ(launch.steps("BAR")[0].arrivals.size(), 1);
}

TEST(BlockBarrier, ReachedAtTwoPlacesIsOneArrival) {
  SmallLaunch launch("ISETP.LT.AND P0, PT, R0, 0x4, PT\n@P0 BRA $few\nBAR.SYNC 0x1\nEXIT\nfew:\nBAR.SYNC 0x1", 64);
  launch.run();
  const std::vector<TracedStep> steps = launch.steps("BAR");
  ASSERT_EQ(steps.size(), 2);
  EXPECT_THAT(steps[0].arrivals, testing::IsEmpty());
  EXPECT_EQ(steps[1].arrivals.at(0).id, 1);
}

TEST(BlockBarrier, TakesItsNumberAndCountFromOneRegister) {
  SmallLaunch launch("MOV R6, 0x200005\nBAR.SYNC R6, R6", 64);
  launch.run();
  const BarrierArrival arrival = launch.steps("BAR").at(0).arrivals.at(0);
  EXPECT_EQ(std::pair(arrival.id, arrival.threads), std::pair(5U, 32U));
}

TEST(BlockBarrier, ReducesAPredicateOverTheBlock) {
  SmallLaunch launch("ISETP.LT.AND P0, PT, R0, 0x25, PT\nBAR.RED.POPC 0x0, P0\nB2R.RESULT R6\nSTG.E [R4.64], R6", 80);
  launch.run();
  EXPECT_THAT(launch.words(0, 80), Each(0x25));
}

TEST(Divergence, LanesOfOneWarpCanTakeALockInTurn) {
  SmallLaunch launch(R"(
    MOV R7, 0x1
    BSSY B0, $locked
    spin:
    YIELD
    ATOMG.E.CAS.STRONG.GPU PT, R6, [R2], RZ, R7
    ISETP.NE.AND P0, PT, R6, RZ, PT
    @P0 BRA $spin
    BSYNC B0
    locked:
    LDG.E R6, [R2.64+0x4]
    VIADD R6, R6, 0x1
    STG.E [R2.64+0x4], R6
    ATOMG.E.EXCH.STRONG.GPU PT, RZ, [R2.64], RZ)",
                     32, 2);
  launch.run();
  EXPECT_THAT(launch.words(0, 2), ElementsAre(0, 64));
}

}  // namespace
}  // namespace warpglass
