#include "support/errors.h"
#include "test_kernel.h"

namespace warpglass {

TEST(Issue, AStallCountIsTheGapToTheNextInstruction) { EXPECT_EQ(period("NOP ; stall=7"), 7); }

TEST(Issue, AYieldCostsALoneWarpOneBubble) { EXPECT_EQ(period("NOP ; yield"), 2); }

TEST(Issue, FourSubCoresIssueSideBySide) { EXPECT_EQ(period("NOP", 4), 1); }

TEST(Issue, TwoWarpsOfASubCoreShareItsSlot) { EXPECT_EQ(period("NOP", 8), 2); }

TEST(Issue, OtherWarpsFillAStall) { EXPECT_EQ(period("NOP ; stall=4", 16), 4); }

TEST(Issue, ATakenBranchAddsItsLatency) {
  const TestKernel kernel = {.code = "BRA 0x0 ; stall=5\nNOP\nNOP",
                             .skips = [](uint64_t, uint32_t, uint32_t index) { return index % 3 == 1; }};
  EXPECT_EQ(period(kernel, {"sm.branch_latency=9"}), 5 + 9 + 1);
}

TEST(Issue, ABranchThatFallsThroughAddsNothing) { EXPECT_EQ(period("@P0 BRA 0x0 ; stall=5\nNOP"), 6); }

TEST(Issue, TheFirstWarpsOfBlocksTakeTheSubCoresInTurn) {
  for (const uint32_t warps : {1, 3, 4, 8}) {
    // Only they work, and one of them keeps a sub-core's pipe full.
    const auto cycles = [=](int instructions) {
      return simulate({.code = "NOP\n" + repeated("MUFU.EX2 R0, R1", instructions),
                       .shape = {.grid = {4}, .block = {32 * warps}, .registers = 32},
                       .skips = [](uint64_t, uint32_t warp, uint32_t index) { return warp != 0 && index != 0; }},
                      {"chip.sms=1", "chip.gpcs=1"})
          .cycles;
    };
    EXPECT_EQ(cycles(200) - cycles(100), 100 * 8) << warps;
  }
}

TEST(Issue, AWaitToReuseTheRegistersOfAGlobalAccessIsALongOne) {
  const auto stalls = [](const std::string& store, Space space) {
    return simulate({store + " ; read=0\nMOV R2, RZ ; wait=1", accesses(space, 0, 4)}).counters;
  };
  const Counters global = stalls("STG.E [R2], R0", Space::global), shared = stalls("STS [R2], R0", Space::shared);
  EXPECT_GT(global[Counter::stall_long_scoreboard], 0);
  EXPECT_EQ(global[Counter::stall_short_scoreboard], 0);
  EXPECT_EQ(shared[Counter::stall_long_scoreboard], 0);
  EXPECT_GT(shared[Counter::stall_short_scoreboard], 0);
}

// Sixteen warps fill the load/store queues, and then each computes for as long as one's loads take.
uint64_t loads_and_then_arithmetic(uint32_t blocks) {
  return simulate(
             {repeated("LDS R0, [R1]", 64) + "LDS R0, [R1] ; write=0\nNOP ; wait=1\n" + repeated("NOP ; stall=8", 256),
              accesses(Space::shared, 0, 128),
              {.grid = {blocks}, .block = {512 / blocks}, .registers = 32}},
             {"chip.sms=1", "chip.gpcs=1"})
      .counters[Counter::warps_active];
}

TEST(Issue, WarpsOfABlockEnterAFullLoadStoreQueueInTurnButOlderBlocksGoFirst) {
  constexpr double kLoads = 16 * 65 * 32, kArithmetic = 256 * 8;
  EXPECT_NEAR(loads_and_then_arithmetic(1) / 16.0, kLoads + kArithmetic, 0.03 * kLoads);
  EXPECT_NEAR(loads_and_then_arithmetic(4) / 16.0, kLoads * (1 + 2 + 3 + 4) / 16 + kArithmetic, 0.03 * kLoads);
}

TEST(Issue, AnUnknownInstructionFailsTheKernelAndIsNamed) {
  EXPECT_THAT(kernel_error_of([] { simulate({"FROB R0"}); }), HasSubstr("block (0,0,0) warp 0 at 0x0000 `FROB R0`"));
}

TEST(Pipes, IntegerInstructionsIssueEveryOtherCycle) { EXPECT_EQ(period("IADD3 R0, R1, R2, RZ"), 2); }

TEST(Pipes, FloatAndIntegerInstructionsOverlap) { EXPECT_EQ(period("IADD3 R0, R1, R2, RZ\nFADD R3, R4, R5"), 2); }

TEST(Pipes, AWideMultiplyTakesItsPipeTwiceAsLong) { EXPECT_EQ(period("IMAD.WIDE R0, R2, R3, R4"), 4); }

TEST(Pipes, SpecialFunctionsIssueEveryEighthCycle) { EXPECT_EQ(period("MUFU.EX2 R0, R1"), 8); }

TEST(Pipes, AWaiterGetsASpecialFunctionAfterItsLatency) {
  EXPECT_EQ(period("MUFU.EX2 R0, R0 ; write=0 wait=1", 1, {"pipe.special_latency=17"}), 17);
}

TEST(Pipes, AWarpReductionSharesTheUnitOfIndexedConstants) {
  EXPECT_EQ(period("REDUX.SUM UR4, R0 ; write=0 wait=1", 1, {"pipe.shuffle_latency=20", "pipe.warp_reduce_latency=7"}),
            27);
  EXPECT_EQ(period("REDUX.SUM UR4, R0 ; write=0\nLDC R1, c[0x0][0x210] ; write=1\nNOP ; wait=3", 32), 32 * 2 * 2);
}

TEST(Pipes, MmaSyncReachesTwoThirdsOfTheTensorRate) {
  EXPECT_EQ(period("HMMA.16816.F32 R0, R4, R8, R0", 1, {"tensor.mma_efficiency=0.667"}), 6);
}

TEST(FasterPipe, ShortensTheStallsThatOnlySpacedItsInstructions) {
  std::string apart;
  for (int product = 0; product < 8; ++product)
    apart += fmt::format("HMMA.16816.F32 R{}, R40, R48, RZ ; stall=6\n", 4 * product);
  EXPECT_EQ(period(apart), 8 * 6);
  EXPECT_EQ(period(apart, 1, {"tensor.rate=4096"}), 8 * 4);
  EXPECT_EQ(period(apart, 1, {"tensor.rate=4096", "tensor.least_mma_interval=1"}), 8 * 3);
}

TEST(FasterPipe, KeepsTheStallsThatAResultNeeds) {
  const std::string chains = "IADD3 R0, R0, 0x1, RZ ; stall=2\nIADD3 R1, R1, 0x1, RZ ; stall=2";
  EXPECT_EQ(period(chains, 1, {"pipe.alu_interval=1"}), 4);
}

TEST(RegisterFile, ThreeSourcesInOneBankCostTwoBubbles) { EXPECT_EQ(period("FFMA R0, R2, R4, R6"), 3); }

TEST(RegisterFile, TwoSourcesInOneBankCostOneBubble) { EXPECT_EQ(period("FFMA R0, R2, R4, R7"), 2); }

TEST(RegisterFile, ARepeatedSourceIsReadOnce) { EXPECT_EQ(period("FFMA R0, R2, R2, R3"), 1); }

TEST(RegisterFile, ASourceThatIsAlsoHalfOfAPairIsReadOnce) {
  const auto beside_adds = [](const std::string& line) { return period(line + "\n" + repeated("FADD R4, R6, R7", 7)); };
  EXPECT_EQ(beside_adds("IMAD.WIDE R0, R3, 0x4, R2"), beside_adds("IMAD.WIDE R0, R5, 0x4, R2") - 1);
}

TEST(RegisterFile, AWideMultiplyKeepsBothBanksTwoTurnsLonger) {
  EXPECT_EQ(period("IMAD.HI R0, R2, R3, RZ\n" + repeated("FADD R4, R6, R7", 7)), 8 + 2);
}

TEST(RegisterFile, MmaSyncReadsItsWholeFragmentsUnlessTheyAreReused) {
  const auto beside_adds = [](const std::string& flags) {
    return period("HMMA.16816.F32 R8, R16, R20, R8" + flags + "\n" + repeated("FADD R0, RZ, 1", 8));
  };
  EXPECT_EQ(beside_adds(""), (4 + 2 + 4) / 2 - 1 + 8);
  EXPECT_EQ(beside_adds(" ; reuse=1"), (2 + 4) / 2 - 1 + 8);
}

TEST(RegisterFile, AReusedOperandNeedsNoPort) { EXPECT_EQ(period("FFMA R0, R2, R4, R7 ; reuse=1"), 1); }

TEST(Fetch, ColdCodeComesThreeLinesPerMiss) {
  EXPECT_EQ(
      period(repeated("NOP", 24), 1,
             {"fetch.perfect=false", "fetch.prefetch_lines=2", "fetch.gpc_latency=59", "fetch.preload_bandwidth=128"}),
      59 + 8);
}

TEST(Fetch, TheFirstUseOfAParameterLineMisses) {
  const Settings cold = {"fetch.perfect=false", "fetch.gpc_latency=52"};
  EXPECT_EQ(simulate({"MOV R0, c[0x0][0x210]\nFADD R1, R1, c[0x0][0x250]"}, cold).cycles -
                simulate({"MOV R0, c[0x0][0x210]\nFADD R1, R1, c[0x0][0x214]"}, cold).cycles,
            52);
}

TEST(Fetch, AnIndexedConstantTakesAPassForEachAddress) {
  const auto lanes_at = [](int16_t stride) {
    return period({"LDC R0, c[0x0][R1] ; write=0 wait=1", accesses(Space::constant, 0, stride)},
                  {"fetch.perfect=false"});
  };
  EXPECT_EQ(lanes_at(4) - lanes_at(0), 2 * 31);
}

TEST(ImportedTraces, ADependentInstructionWaitsForItsRegister) {
  EXPECT_EQ(period({.code = "FADD R0, R0, R1", .has_control_bits = false}, {"pipe.arithmetic_latency=4"}), 4);
}

TEST(ImportedTraces, IndependentInstructionsIssueBackToBack) {
  EXPECT_EQ(period({.code = "FADD R0, R8\nFADD R1, R8\nFADD R2, R8\nFADD R3, R8", .has_control_bits = false},
                   {"pipe.arithmetic_latency=4"}),
            4);
}

TEST(ImportedTraces, AWideLoadGuardsAllItsRegisters) {
  const TestKernel kernel = {
      .code = "LDS.128 R4, R0\nFADD R0, R7", .events = accesses(Space::shared, 0, 0), .has_control_bits = false};
  EXPECT_EQ(period(kernel, {"pipe.arithmetic_latency=4"}), 22 + 4);
}

}  // namespace warpglass
