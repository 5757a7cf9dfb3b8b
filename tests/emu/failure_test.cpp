#include <fmt/format.h>

#include "emu/analysis/clock_use.h"
#include "gpu/gpu_file.h"
#include "small_launch.h"

namespace warpglass {
namespace {

using testing::AllOf;

TEST(Failure, AnUnknownInstructionNamesBlockWarpAndInstruction) {
  SmallLaunch launch("ISETP.EQ.AND P0, PT, R1, 0x2, PT\nISETP.GE.AND P0, PT, R0, 0x20, P0\n@P0 FROB R6", 64, 3);
  EXPECT_EQ(launch.error(), "block 2, warp 1, at 0x0080 `@P0 FROB R6`: unknown instruction");
}

TEST(Failure, WhatIsNeverExecutedNeedNotBeKnown) { SmallLaunch("EXIT\nFROB R6").run(); }

TEST(Failure, AnUnknownModifierFailsEvenWhereItsValueIsSkipped) {
  EXPECT_THAT(SmallLaunch("IADD3.ODD R6, R0, R0, RZ").error({.needs_output = false}),
              HasSubstr("unknown modifier .ODD"));
}

TEST(Failure, LeftoverOperandsAndSuffixesAreRejected) {
  EXPECT_THAT(SmallLaunch("SEL R6, R0, R1, P0, R7").error(), HasSubstr("operand 5 is not expected"));
  EXPECT_THAT(SmallLaunch("SEL R6, R0.B9, R1, P0").error(), HasSubstr("unknown operand suffix .B9"));
  EXPECT_THAT(SmallLaunch("LDG.E.128 R254, [R2.64]").error(), HasSubstr("past the last register"));
}

TEST(Failure, StrayAddressesAreFoundInEverySpace) {
  for (const bool needs_output : {true, false}) {
    const auto error_of = [=](const char* code) { return SmallLaunch(code).error({.needs_output = needs_output}); };
    EXPECT_THAT(error_of("STG.E [R4.64+0x1fffc], R0"), HasSubstr("stray address: 0x10020000"));
    EXPECT_THAT(error_of("LDS R6, [R0.X4+0x83fc]"), HasSubstr("of shared memory"));
    EXPECT_THAT(error_of("STL [R0.X4], R0"), HasSubstr("outside the thread's stack"));
    EXPECT_THAT(error_of("LDG.E.64 R6, [R4.64]"), HasSubstr("misaligned address: 0x10000004"));
    EXPECT_THAT(error_of("LDC R6, c[0x5][0x0]"), HasSubstr("lacks constant bank 5"));
    EXPECT_THAT(error_of("BRA 0x1000"), HasSubstr("left the kernel's code"));
  }
}

TEST(Failure, TheSharedMemoryOfABlockThatHasExitedIsGone) {
  for (const char* access :
       {"REDAS.ADD [R6.64], R0", "UBLKCP.S.S [UR12], [UR8], UR10", "S2R R7, SR_SWINHI\nLD.E R8, [R6.64]"}) {
    SmallLaunch launch(fmt::format(R"(
        UMOV UR4, 0x1ffffe
        UMOV UR5, 0x7ffff800
        SYNCS.EXCH.64 URZ, [0x400], UR4
        UCGABAR_ARV
        UCGABAR_WAIT
        ISETP.NE.AND P0, PT, R1, RZ, PT
        @P0 EXIT
        NANOSLEEP 0x1388
        MOV R6, 0x1000800
        MOV R7, 0x1000400
        UMOV UR8, 0x800
        UMOV UR10, 0x1
        UMOV UR12, 0x1000800
        UMOV UR13, 0x1000400
        {})",
                                   access),
                       32, 2);
    launch.shape().cluster = launch.shape().grid;
    EXPECT_THAT(launch.error(), HasSubstr("block of rank 1 has exited")) << access;
  }
}

TEST(Failure, ABlockExitsWhileItsPeerSleepsWhicheverRanFirst) {
  for (const int sleeper : {0, 1}) {
    SmallLaunch launch(fmt::format(R"(
        UCGABAR_ARV
        UCGABAR_WAIT
        ISETP.NE.AND P0, PT, R1, {:#x}, PT
        @P0 EXIT
        NANOSLEEP 0x1388
        MOV R6, {:#x}
        S2R R7, SR_SWINHI
        LD.E R8, [R6.64])",
                                   sleeper, (1 - sleeper) << 24 | 0x800),
                       32, 2);
    launch.shape().cluster = launch.shape().grid;
    EXPECT_THAT(launch.error(), HasSubstr(fmt::format("block of rank {} has exited", 1 - sleeper)));
  }
}

TEST(Failure, CodeOfAnotherArchitectureIsRefusedByName) {
  SmallLaunch launch("NOP");
  launch.before.header.arch = "sm_100a";
  EXPECT_THAT(input_error_of([&] { emulate(launch.before, launch.gpu); }), HasSubstr("is for sm_100a"));
}

TEST(Clock, OnlyAReadingThatReachesABranchSteers) {
  const auto steers = [](const char* code) {
    return emu::is_steered_by_clock(parse_listing(SmallLaunch(code).before.listing, ""));
  };
  EXPECT_TRUE(steers("top:\nCS2R R6, SR_CLOCKLO\nISETP.LT.U32.AND P0, PT, R6, 0xf4240, PT\n@P0 BRA $top"));
  EXPECT_FALSE(steers("CS2R R6, SR_CLOCKLO\nSTG.E [R4.64], R6"));
}

TEST(Failure, EndlessLoopsAreFound) {
  EXPECT_THAT(SmallLaunch("self:\nBRA $self").error(), HasSubstr("endless loop"));
  EXPECT_THAT(SmallLaunch("top:\nNOP\nNOP\nBRA $top").error(), AllOf(HasSubstr("endless loop"), HasSubstr("warp 0")));
}

TEST(Failure, AGridThatCountsForEverStopsAtTheLimitForAWarp) {
  std::string loop = "top:\nVIADD R6, R6, 0x1\n";
  for (int nop = 0; nop < 200; ++nop) loop += "NOP\n";
  loop += "BRA $top";
  // The budget is a fifth of what all blocks together may run.
  EXPECT_THAT(SmallLaunch(loop, 32, 30).error({.instruction_budget = 600'000'000}),
              AllOf(HasSubstr("block 0, warp 0"), HasSubstr("endless loop: still running after 100,000,000")));
}

TEST(Failure, TheBudgetEndsALongKernel) {
  EXPECT_THAT(SmallLaunch("top:\nVIADD R6, R6, 0x1\nBRA $top").error({.instruction_budget = 1000}),
              HasSubstr("budget of 1,000 warp instructions"));
}

TEST(Deadlock, NamesTheMbarrierItsPhaseAndWhatIsOutstanding) {
  SmallLaunch launch(R"(
    ISETP.GE.AND P0, PT, R0, 0x20, PT
    @P0 BRA $others
    UMOV UR4, 0x1ffffe
    UMOV UR5, 0x7ffff800
    SYNCS.EXCH.64 URZ, [0x400], UR4
    ISETP.EQ.AND P0, PT, R0, RZ, PT
    @P0 SYNCS.ARRIVE.TRANS64 RZ, [0x400], 0x80
    wait:
    SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [0x400], RZ
    @!P1 BRA $wait
    others:
    BAR.SYNC 0x3)",
                     64);
  EXPECT_THAT(launch.error(),
              AllOf(HasSubstr("deadlock"), HasSubstr("warp 0, at 0x00d0"),
                    HasSubstr("mbarrier 0x400 in phase 0 (parity 0): 0 of 1 arrivals and 128 bytes outstanding"),
                    HasSubstr("warp 1, at 0x00f0 `BAR.SYNC 0x3`: waits for barrier 3, which 32 of 64 threads")));
}

TEST(Deadlock, SaysWhenTheAwaitedBlockHasNoRoomOnTheGpu) {
  SmallLaunch launch(R"(
    REDG.E.ADD.STRONG.GPU [R2.64], R0
    poll:
    LDG.E.STRONG.GPU R6, [R2.64]
    ISETP.LT.AND P0, PT, R6, 0x1f00, PT
    @P0 BRA $poll)",
                     32, 16);
  launch.run();
  launch.gpu = load_gpu("h100", {"chip.sms=2", "chip.gpcs=1", "chip.gpc_sms=", "chip.unclustered_sms=0"});
  EXPECT_THAT(launch.error(), AllOf(HasSubstr("4 more blocks wait for room on the simulated GPU, which holds 12"),
                                    HasSubstr("polls memory")));
}

}  // namespace
}  // namespace warpglass
