#include <fmt/format.h>

#include "test_kernel.h"

namespace warpglass {
namespace {

constexpr LaunchShape kWarpgroup = {.block = {128}, .registers = 32};

std::string wgmma(int n, bool a_in_registers = false) {
  return fmt::format("HGMMA.64x{}x16.F32 R24, {}gdesc[UR4], R24", n, a_in_registers ? "R4, " : "");
}

// Each turn, block 0 loads `bytes` from L2 and every block waits for them.
TestKernel bulk_loads(uint32_t bytes, uint32_t blocks = 1) {
  const auto events = [=](const Execution& at) {
    const uint32_t barrier = at.block << 24;
    if (at.instruction.has("ARRIVE")) {
      if (at.turn == 0) at.trace.add(MbarrierEvent{MbarrierAction::init, 1, barrier, 1});
      at.trace.add(MbarrierEvent{MbarrierAction::update, 1, barrier, 1, static_cast<int32_t>(bytes)});
    } else if (at.instruction.has("PHASECHK")) {
      at.trace.add(MbarrierEvent{MbarrierAction::wait, 1, barrier, at.turn / 3 + 1});
    } else if (at.block == 0) {
      at.trace.add(BulkTransfer{.multicast = blocks > 1 ? (1U << blocks) - 1 : 0, .bytes = bytes});
      at.trace.add(BulkRows{.first = kData, .row_bytes = bytes});
    }
  };
  return {
      "SYNCS.ARRIVE.TRANS64 RZ, [UR4], R0 ; wait=1\nUBLKCP.S.G [UR8], [UR6], UR11\nSYNCS.PHASECHK.TRANS64.TRYWAIT P0, "
      "[UR4], R0 ; write=0",
      events,
      {.grid = {blocks}, .block = {32}, .cluster = Dim3{blocks}, .registers = 32}};
}

}  // namespace

TEST(Wgmma, TakesItsArithmeticOrItsSharedMemoryReadsForEveryN) {
  for (int n = 8; n <= 256; n += 8)
    EXPECT_EQ(period({.code = wgmma(n), .shape = kWarpgroup}), std::max(n / 2, 16 + n / 4)) << n;
}

TEST(Wgmma, WithAInRegistersReadsOnlyB) { EXPECT_EQ(period({.code = wgmma(32, true), .shape = kWarpgroup}), 16); }

TEST(Wgmma, EightBitTypesDoTwiceTheWorkInTheSameTime) {
  EXPECT_EQ(period({.code = "QGMMA.64x128x32.F32.E4M3.E4M3 R24, gdesc[UR4], R24", .shape = kWarpgroup}), 64);
}

TEST(Wgmma, AWaitAddsItsLatency) {
  EXPECT_EQ(period({.code = wgmma(128) + ", gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x0", .shape = kWarpgroup},
                   {"tensor.wgmma_latency=45"}),
            64 + 45 + 1);
}

TEST(Wgmma, AWaitCountsAsABarrierAndApart) {
  const Counters counters =
      simulate({.code = wgmma(128) + ", gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x0", .shape = kWarpgroup}).counters;
  EXPECT_GT(counters[Counter::wgmma_result_waits], 4 * 64);
  EXPECT_EQ(counters[Counter::stall_barrier], counters[Counter::wgmma_result_waits]);
}

TEST(Wgmma, SlowsTheArithmeticBesideIt) {
  const TestKernel kernel = {.code = repeated(wgmma(256), 4) + repeated("FADD R0, R1, R2", 200), .shape = kWarpgroup};
  const auto stalls = [&](const char* share) { return simulate(kernel, {share}).counters[Counter::stall_dispatch]; };
  EXPECT_EQ(stalls("tensor.wgmma_dispatch_share=0"), 0);
  EXPECT_NEAR(stalls("tensor.wgmma_dispatch_share=0.5"), 4 * 200, 8);
}

TEST(Wgmma, AGpcWithoutAnyKeepsCountingAtTheFullClock) {
  const auto on_blocks = [](uint32_t blocks) {
    return simulate({.code = repeated(wgmma(256), 400), .shape = {.grid = {blocks}, .block = {128}, .registers = 32}},
                    {"chip.tensor_clock_drop=0.2"});
  };
  const KernelTiming alone = on_blocks(1);
  EXPECT_NEAR(alone.cycles + alone.cycles_of_faster_gpc, alone.nanoseconds, 1);
  EXPECT_EQ(on_blocks(4).cycles_of_faster_gpc, 0);
}

TEST(Wgmma, AGpcThatEndsEarlyCountsAtTheFullClockFromThen) {
  // Block 0 multiplies 400 times, and each other block 100 times.
  const TestKernel kernel = {
      .code = repeated(wgmma(256), 400),
      .shape = {.grid = {4}, .block = {128}, .registers = 32},
      .skips = [](uint64_t block, uint32_t, uint32_t index) { return block != 0 && index >= 100 && index < 400; }};
  const KernelTiming timing = simulate(kernel, {"chip.tensor_clock_drop=0.2", "chip.tensor_clock_recovery=2000"});
  const double share_at_full_clock = (300 * 128 - 2000.0) / timing.cycles;
  const double all_at_full_clock = timing.nanoseconds - timing.cycles;
  EXPECT_NEAR(timing.cycles_of_faster_gpc / all_at_full_clock, share_at_full_clock, 0.03);
}

TEST(ProxyFence, WaitsForSharedStoresToDrain) {
  const auto events = [](const Execution& at) {
    if (at.instruction.op_class == OpClass::store) at.trace.add_strided_access(Space::shared, kAllLanes, 0, 4);
  };
  const TestKernel kernel = {"STS [R0], R2\nFENCE.VIEW.ASYNC.S ; write=0\nNOP ; wait=1", events};
  EXPECT_EQ(period(kernel, {"sm.proxy_fence_drain=100"}) - period(kernel, {"sm.proxy_fence_drain=20"}), 80);
}

TEST(Stores, ToPartOfOneSectorMergeWithinAWindow) {
  const auto written = [](const char* window) {
    const auto events = [](const Execution& at) {
      at.trace.add_strided_access(Space::global, 1, kData + 4 * at.turn, 0);
    };
    return simulate({repeated("STG.E [R0], R2", 4), events}, {window}).counters[Counter::l2_write_sectors];
  };
  EXPECT_EQ(written("l1.store_merge_window=0"), 4);
  EXPECT_EQ(written("l1.store_merge_window=100"), 1);
}

TEST(Wgmma, OneGroupLeftInFlightHidesTheLatency) {
  EXPECT_EQ(period({.code = wgmma(128) + ", gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x1", .shape = kWarpgroup},
                   {"tensor.wgmma_latency=45"}),
            64);
}

TEST(Wgmma, TwoWarpgroupsShareTheTensorCores) {
  EXPECT_EQ(period({.code = wgmma(128), .shape = {.block = {256}, .registers = 32}}), 128);
}

// cuBLAS has such a barrier. Six warps that passed it twice would leave the late two waiting for good.
TEST(Wgmma, WarpgroupsThatShareABarrierOfFourWarpsDoNotLapTheirLateWarps) {
  const auto cycles_if_late_by = [](uint32_t nanoseconds) {
    const auto events = [=](const Execution& at) {
      if (at.instruction.op_class == OpClass::block_barrier) return at.trace.add(BarrierArrival{.threads = 128});
      if (at.instruction.text.starts_with("NANOSLEEP")) at.trace.add(Sleep{nanoseconds});
    };
    const std::string turn = "BAR.SYNC 0x0, 0x80\n" + wgmma(128) + ", gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x1";
    return simulate({"NANOSLEEP R0\n" + repeated(turn, 4),
                     events,
                     {.block = {256}, .registers = 32},
                     [](uint64_t, uint32_t warp, uint32_t index) { return index == 0 && warp % 4 != 2; }})
        .cycles;
  };
  EXPECT_EQ(cycles_if_late_by(3000) - cycles_if_late_by(1000), 2000 * *test_gpu().chip.sm_clock / 1000);
}

TEST(Wgmma, LoadsGetTheCyclesOfTheDataArrayThatItLeaves) {
  EXPECT_EQ(period({repeated(wgmma(128) + "\nLDS R0, [R1]", 4), accesses(Space::shared, 0, 32), kWarpgroup}) / 4,
            48 + 4 * 8);
}

TEST(Wgmma, ArrivingTmaDataSlowsItByTheFillCycles) {
  // Four warps multiply with the data array full, while a fifth loads 64 lines.
  const auto events = [](const Execution& at) {
    at.trace.add(BulkTransfer{.bytes = 64 * kLineBytes});
    at.trace.add(BulkRows{.first = kData, .row_bytes = 64 * kLineBytes});
  };
  const TestKernel kernel = {"UBLKCP.S.G [UR8], [UR6], UR11\n" + repeated(wgmma(64), 100),
                             events,
                             {.block = {160}, .registers = 32},
                             [](uint64_t, uint32_t warp, uint32_t index) { return (warp == 4) != (index == 0); }};
  EXPECT_EQ(simulate(kernel, {"l1.fill_cycles=1"}).cycles - simulate(kernel, {"l1.fill_cycles=0"}).cycles, 64);
}

TEST(Wgmma, TheClockDropsWhileTensorCoresWork) {
  const KernelTiming timing =
      simulate({.code = repeated(wgmma(256), 400), .shape = kWarpgroup}, {"chip.tensor_clock_drop=0.2"});
  EXPECT_NEAR(timing.cycles / timing.nanoseconds, 0.8, 0.005);
}

TEST(Wgmma, TheDropFollowsTheWorkDoneAndNotTheShareOfTime) {
  const auto clock = [](const char* rate, const char* supplied = "chip.tensor_load_sms=2") {
    const KernelTiming timing = simulate(
        {.code = repeated(wgmma(64, true), 8000), .shape = {.grid = {2}, .block = {128}, .registers = 32}},
        {"chip.sms=2", "chip.gpcs=1", supplied, "chip.tensor_load_clock_drop=0.1", "chip.tensor_load_rate=2048", rate});
    return timing.cycles / timing.nanoseconds;
  };
  EXPECT_NEAR(clock("tensor.rate=1024"), 0.95, 0.005);
  EXPECT_NEAR(clock("tensor.rate=4096"), 0.8, 0.01);
  EXPECT_NEAR(clock("tensor.rate=2048", "chip.tensor_load_sms=8"), 0.975, 0.005);
  EXPECT_NEAR(clock("tensor.rate=2048", "chip.tensor_load_sms=1"), 0.9, 0.005);
}

TEST(Tma, ALoadTakesACycleForEachFurtherLine) {
  const Settings wide = {"l2.slice_bandwidth=1024", "tma.line_interval=1"};
  EXPECT_EQ(period(bulk_loads(16384), wide) - period(bulk_loads(8192), wide), 64);
}

TEST(Tma, MulticastReadsOnceForAllItsBlocks) {
  const Counters counters = simulate(bulk_loads(8192, 2)).counters;
  EXPECT_EQ(counters[Counter::l2_read_sectors], 8192 / kSectorBytes);
  EXPECT_GE(counters[Counter::busy_sm_read_port], 2 * 8192 / kLineBytes);
}

TEST(Tma, AStoreGroupEndsWhenItsDataHasLeft) {
  const auto stores = [](uint32_t bytes) {
    const auto events = [=](const Execution& at) {
      at.trace.add(BulkTransfer{.direction = BulkDirection::store, .bytes = bytes});
      at.trace.add(BulkRows{.first = kData, .row_bytes = bytes});
    };
    return period({"UBLKCP.G.S [UR6], [UR8], UR9\nUTMACMDFLUSH ; read=0\nDEPBAR.LE SB0, 0x0", events},
                  {"crossbar.sm_write_bandwidth=32"});
  };
  EXPECT_EQ(stores(8192) - stores(4096), 4096 / 32);
}

TEST(AsyncCopy, GroupsInFlightOverlapTheirLatency) {
  const auto copies = [](int in_flight) {
    const auto events = [](const Execution& at) {
      at.trace.add_strided_access(Space::global, 1, kData, 0);
      at.trace.add_strided_access(Space::shared, 1, 0, 0);
    };
    return period(
        {fmt::format("LDGSTS.E.BYPASS.128 [R0], [R2]\nLDGDEPBAR ; write=0\nDEPBAR.LE SB0, {:#x}", in_flight), events});
  };
  EXPECT_EQ(copies(0), 30 + 1 + 2 * (40 + 50) + 60 + 1);
  EXPECT_EQ(copies(1), copies(0) / 2);
}

TEST(AsyncCopy, OnlyOneThatL1KeepsWaitsForAWgmma) {
  // Four warps multiply with the data array full, while a fifth copies.
  const auto waits = [](const std::string& copy) {
    const auto events = [](const Execution& at) {
      if (at.instruction.mnemonic != "LDGSTS") return;
      at.trace.add_strided_access(Space::global, kAllLanes, kData, 16);
      at.trace.add_strided_access(Space::shared, kAllLanes, 0, 16);
    };
    const TestKernel kernel = {repeated(copy + " [R0], [R2] ; read=0 wait=1", 100) + repeated(wgmma(64), 400),
                               events,
                               {.block = {160}, .registers = 32},
                               [](uint64_t, uint32_t warp, uint32_t index) { return (warp == 4) != (index < 100); }};
    return simulate(kernel).counters[Counter::stall_long_scoreboard];
  };
  EXPECT_LT(waits("LDGSTS.E.BYPASS.128"), 100 * 16);
  EXPECT_GT(waits("LDGSTS.E.128"), 400 * 32 * 0.9);
}

TEST(AsyncCopy, OneThatBypassesL1KeepsItsRegistersUntilThePortHasRoom) {
  // Each asks for 32 lines, and the next waits for its registers. L1's queue of misses would hold all of them.
  const auto waits = [](const std::string& copy) {
    const auto events = [](const Execution& at) {
      at.trace.add_strided_access(Space::global, kAllLanes, kData, kLineBytes);
      at.trace.add_strided_access(Space::shared, kAllLanes, 0, 16);
    };
    const TestKernel kernel = {repeated(copy + " [R0], [R2] ; read=0 wait=1", 20), events};
    const Counters counters = simulate(kernel, {"crossbar.sm_request_interval=8", "l1.port_backlog=64"}).counters;
    return counters[Counter::stall_long_scoreboard];
  };
  EXPECT_NEAR(waits("LDGSTS.E.BYPASS.128"), 18 * 32 * 8 - 64, 40);
  EXPECT_LT(waits("LDGSTS.E.128"), 18 * 32 * 4);
}

// Copies rows of `row_bytes`, far apart, to rows `pitch` apart that start at `first`.
void record_tile_copy(const Execution& at, uint32_t row_bytes, uint32_t pitch, uint32_t first = 0) {
  LaneAddresses from;
  LaneAddresses to;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
    const Address row = lane * 16 / row_bytes;
    const Address column = lane * 16 % row_bytes;
    from[lane] = kData + (Address{at.turn} * kWarpLanes + row) * 512 + column;
    to[lane] = first + row * pitch + column;
  }
  at.trace.add_access(Space::global, kAllLanes, from);
  at.trace.add_access(Space::shared, kAllLanes, to);
}

TEST(AsyncCopy, OneThatBypassesL1ReadsASectorAgainForEachSectorThatItWrites) {
  const auto sectors = [](uint32_t row_bytes, uint32_t pitch, uint32_t first,
                          const char* copy = "LDGSTS.E.BYPASS.128") {
    const TestKernel kernel = {repeated(fmt::format("{} [R0], [R2]", copy), 4),
                               [=](const Execution& at) { record_tile_copy(at, row_bytes, pitch, first); }};
    return simulate(kernel).counters[Counter::l2_read_sectors] / 4;
  };
  // An H100's l1tex__m_xbar2l1tex_read_sectors.
  for (const uint32_t row_bytes : {128, 256}) {
    EXPECT_EQ(sectors(row_bytes, row_bytes, 0), 16);
    EXPECT_EQ(sectors(row_bytes, row_bytes, 16), 32);
    EXPECT_EQ(sectors(row_bytes, row_bytes + 16, 0), 24);
    EXPECT_EQ(sectors(row_bytes, row_bytes + 32, 0), 16);
  }
  EXPECT_EQ(sectors(32, 32, 16), 16) << "L2's count, as the LRC merges the two reads of a lone sector";
  EXPECT_EQ(sectors(128, 128, 16, "LDGSTS.E.128"), 16);
}

// The cycles that each of many copies of four lines adds, with `between` after it.
double copy_interval(uint32_t pitch, const std::string& between, const std::string& setting) {
  const auto events = [=](const Execution& at) {
    if (at.instruction.mnemonic == "LDGSTS") record_tile_copy(at, kLineBytes, pitch);
  };
  const auto cycles = [&](int copies) {
    const std::string code =
        repeated("LDGSTS.E.BYPASS.128 [R0], [R2]\n" + between, copies) + "LDGDEPBAR ; write=0\nDEPBAR.LE SB0, 0x0\nNOP";
    return simulate({code, events}, {"l2.perfect=true", "crossbar.sm_request_interval=4", setting}).cycles;
  };
  return (cycles(400) - cycles(200)) / 200.0;
}

TEST(AsyncCopy, OneThatWritesToRowsFarApartTakesLonger) {
  EXPECT_NEAR(copy_interval(128, "NOP", "l1.scattered_copy_cycles=5"), 4 * 4, 0.5);
  EXPECT_NEAR(copy_interval(384, "NOP", "l1.scattered_copy_cycles=5"), 4 * 4 + 5, 0.5);
}

TEST(AsyncCopy, ARowThatCrossesALineOfSharedMemoryTakesTwoRequests) {
  EXPECT_NEAR(copy_interval(128 + 32, "NOP", "l1.scattered_copy_cycles=5"), 7 * 4, 0.5);
  EXPECT_NEAR(copy_interval(128 + 16, "NOP", "l1.scattered_copy_cycles=5"), 10 * 4, 0.5);
}

TEST(AsyncCopy, CommitsAndAccessesOfNoLaneTakeTurnsWithIt) {
  EXPECT_NEAR(copy_interval(128, "LDGDEPBAR", "l1.empty_access_cycles=6"), 4 * 4 + 6, 0.5);
  EXPECT_NEAR(copy_interval(128, "LDS RZ, [RZ]", "l1.empty_access_cycles=6"), 4 * 4 + 6, 0.5);
}

TEST(AsyncCopy, ItsDataTakesAShareOfTheSmsBandwidth) {
  const double at_full_rate = 512 / *test_gpu({}).crossbar.sm_read_bandwidth;
  EXPECT_NEAR(copy_interval(128, "NOP", "crossbar.sm_copy_efficiency=0.1"), 10 * at_full_rate, 1);
}

TEST(Loads, AMissTakesTheDataArrayWhenItsAnswerComes) {
  const auto events = [](const Execution& at) {
    at.trace.add_strided_access(Space::global, kAllLanes, kData + at.turn * 4096, kLineBytes);
  };
  const auto busy = [&](const char* setting) {
    return simulate({repeated("LDG.E R0, [R2]", 10), events}, {setting}).counters[Counter::busy_l1];
  };
  EXPECT_EQ(busy("l1.miss_fill_cycles=2") - busy("l1.miss_fill_cycles=0"), 10 * 32 * 2);
}

TEST(AsyncCopy, ALoadDoesNotWaitBehindIt) {
  const auto events = [](const Execution& at) {
    at.trace.add_strided_access(Space::global, 1, kData, 0);
    if (at.instruction.mnemonic == "LDGSTS") at.trace.add_strided_access(Space::shared, 1, 0, 0);
  };
  EXPECT_LT(period({"LDGSTS.E.BYPASS.128 [R0], [R2] ; wait=1\nLDG.E R0, [R0] ; write=0", events}), 40);
}

TEST(Loads, AHitMayPassAMissUnlessOneScoreboardCountsBoth) {
  const auto events = [](const Execution& at) {
    if (at.instruction.op_class == OpClass::load) at.trace.add_strided_access(Space::global, 1, kData, 0);
  };
  const TestKernel apart = {"LDG.E.STRONG.GPU R4, [R2] ; wait=1\nLDG.E R0, [R0] ; write=0", events};
  const TestKernel counted = {"LDG.E.STRONG.GPU R4, [R2] ; write=0\nLDG.E R0, [R0] ; write=0\nDEPBAR.LE SB0, 0x1",
                              events};
  EXPECT_GT(period(apart, {"l1.loads_end_in_order=true"}), 270);
  EXPECT_LT(period(apart, {"l1.loads_end_in_order=false"}), 40);
  EXPECT_GT(period(counted, {"l1.loads_end_in_order=false"}), 270);
}

}  // namespace warpglass
