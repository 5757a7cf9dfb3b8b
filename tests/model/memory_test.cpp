#include <utility>

#include "gpu/gpu_file.h"
#include "model/machine.h"
#include "test_kernel.h"

namespace warpglass {
namespace {

const std::string kChase = "LDG.E R0, [R0] ; write=0 wait=1";
const std::string kChasePastL1 = "LDG.E.STRONG.GPU R0, [R0] ; write=0 wait=1";
// L1, one cycle through the SM's port, two links each way, and the slice.
constexpr int kL2Hit = 30 + 1 + 2 * (40 + 50) + 60;

Address line_at_home(int partition, const Settings& settings) {
  const Machine machine(test_gpu(settings));
  LineAddress line = line_holding(kData);
  while (machine.home_partition(line) != partition) line = line + 1;
  return first_byte_of(line);
}

// Every warp of every block reads or writes its own lines, `count` of them.
TestKernel streaming(const std::string& line, int count, uint32_t blocks) {
  return {repeated(line, count),
          [=](const Execution& at) {
            at.trace.add_strided_access(Space::global, kAllLanes,
                                        kData + ((at.block * 32 + at.warp) * count + at.turn) * kLineBytes, 4);
          },
          {.grid = {blocks}, .block = {1024}, .registers = 32}};
}

// `inputs` lines are read for each that is written, all of them distinct.
uint64_t sectors_written_by_a_sum(int inputs, const std::string& share, int backlog) {
  TestKernel add = streaming(repeated("LDG.E R0, [R2]", inputs) + "STG.E [R0], R2", 96, 4);
  add.events = [](const Execution& at) {
    at.trace.add_strided_access(Space::global, kAllLanes,
                                kData + ((at.turn * 4 + at.block) * 32 + at.warp) * kLineBytes, 4);
  };
  return simulate(add, {"l2.dirty_limit=1", "l1.reads_in_flight=96", "dram.write_share=" + share, "dram.write_batch=8",
                        "dram.write_backlog=" + std::to_string(backlog)})
      .counters[Counter::dram_write_sectors];
}

}  // namespace

TEST(SharedMemory, ALoadWithoutConflictsTakesItsLatency) {
  EXPECT_EQ(period({"LDS R0, [R0] ; write=0 wait=1", accesses(Space::shared, 0, 4)}), 20);
}

TEST(SharedMemory, EachConflictAddsTwoCyclesToALoad) {
  EXPECT_EQ(period({"LDS R0, [R0] ; write=0 wait=1", accesses(Space::shared, 0, 16)}), 20 + 2 * 3);
}

TEST(SharedMemory, AFullConflictHoldsTheArrayThirtyTwoCycles) {
  EXPECT_EQ(period({"LDS R0, [R1]", accesses(Space::shared, 0, 128)}, {"l1.wavefront_interval=1"}), 32);
}

TEST(SharedMemory, ASubCoreTakesAWavefrontInEverySecondCycle) {
  EXPECT_EQ(period({"LDS R0, [R1]", accesses(Space::shared, 0, 128)}), 64);
}

TEST(SharedMemory, GoesOnWhileAGlobalLoadsLinesAreLookedUp) {
  const auto events = [](const Execution& at) {
    at.instruction.mnemonic == "LDS" ? accesses(Space::shared, 0, 32)(at) : accesses(Space::global, kData, 132)(at);
  };
  const auto turn = [&](const std::string& code) {
    return period({code, events, {.block = {512}, .registers = 32}}, {"l1.tags_per_cycle=4"}) / 16;
  };
  const std::string global_load = "LDG.E R0, [R2] ; write=0 wait=1\n";
  EXPECT_EQ(turn(global_load), 32 / 4);
  EXPECT_EQ(turn(global_load + "LDS R1, [R4]"), 1 + 8);
  EXPECT_EQ(simulate({global_load, events}, {"l1.tags_per_cycle=2"}).counters[Counter::l1_conflicts], 32 / 2 - 32 / 4);
}

TEST(SharedMemory, ANarrowCopyThroughL1PaysForItsReadAndAFractionForItsWrite) {
  const auto events = [](const Execution& at) {
    at.trace.add_strided_access(Space::global, kAllLanes, kData, 4);
    at.trace.add_strided_access(Space::shared, kAllLanes, 0, 4);
  };
  const TestKernel copies = {repeated("LDGSTS.E [R0], [R2]", 100), events};
  const auto busy = [&](const std::string& fill) { return simulate(copies, {fill}).counters[Counter::busy_l1]; };
  EXPECT_EQ(busy("l1.load_fill_cycles=0.75") - busy("l1.load_fill_cycles=0"), 75);
}

TEST(SharedMemory, ABroadcastHalvesAWideLoad) {
  EXPECT_EQ(simulate({"LDS.128 R0, [R4]", accesses(Space::shared, 0, 16)}).counters[Counter::shared_wavefronts], 4);
  EXPECT_EQ(simulate({"LDS.128 R0, [R4]", accesses(Space::shared, 0, 0)}).counters[Counter::shared_wavefronts], 2);
}

TEST(SharedMemory, AtomicsOnOneWordTakeACycleEach) {
  EXPECT_EQ(period({"ATOMS.ADD RZ, [R0], R1", accesses(Space::shared, 0, 0)}, {"l1.wavefront_interval=1"}), 32);
}

TEST(SharedMemory, AMatrixStoreReadsItsFourRegistersAndAddress) {
  EXPECT_EQ(period({"STSM.16.M88.4 [R0], R4", accesses(Space::shared, 0, 16)}), 2 * 5);
}

TEST(L1, AHitTakesItsLatency) { EXPECT_EQ(period({kChase, accesses(Space::global, kData, 4)}), 30); }

TEST(L1, OnlyTheTouchedSectorsAreFetched) {
  const Counters counters = simulate({kChase, accesses(Space::global, kData, 256)}).counters;
  EXPECT_EQ(counters[Counter::l1_load_sectors], 32);
  EXPECT_EQ(counters[Counter::l2_read_sectors], 32);
  EXPECT_EQ(counters[Counter::dram_read_sectors], 64);
}

TEST(L1, InvalidationSendsTheNextLoadToL2) {
  EXPECT_EQ(period({kChase + "\nCCTL.IVALL", accesses(Space::global, kData, 0)}), kL2Hit);
}

TEST(L1, StoresLeaveAtThePortsWidth) {
  EXPECT_EQ(period({"STG.E.128 [R0], R4", accesses(Space::global, kData, 16, 512)}, {"crossbar.sm_write_bandwidth=32"}),
            16);
}

TEST(L1, APartlyWrittenSectorCostsItsMaskUpToAWholeLine) {
  const auto stores = [](int16_t stride) {
    return period({"STG.E [R0], R4", accesses(Space::global, kData, stride)}, {"crossbar.sm_write_bandwidth=16"});
  };
  EXPECT_EQ(stores(128), 32 * 2 * 2);
  EXPECT_EQ(stores(32), 8 * 4 * 2);
}

TEST(L1, ALocalLoadFindsWhatWasStored) {
  EXPECT_EQ(
      simulate({"STL [R1], R0\nLDL R0, [R1]", accesses(Space::local, 0xfff000, 0)}).counters[Counter::l2_read_sectors],
      0);
}

TEST(L2, AHitCrossesTwoLinksEachWay) { EXPECT_EQ(period({kChasePastL1, accesses(Space::global, kData, 0)}), kL2Hit); }

TEST(L2, AFarLineCostsTheLinkOnceAndIsThenNear) {
  const Settings two = {"l2.partitions=2", "l2.far_bandwidth=1024"};
  const auto cycles = [&](int partition) {
    return simulate({repeated(kChasePastL1, 8), accesses(Space::global, line_at_home(partition, two), 0)}, two).cycles;
  };
  // A lone block runs in the last GPC.
  EXPECT_EQ(cycles(0) - cycles(1), 2 * 80);
}

TEST(L2, AtomicsOnOneWordTakeAPassEach) {
  EXPECT_EQ(period({"REDG.E.ADD [R0], R2", accesses(Space::global, kData, 0)}, {"l2.atomic_interval=2"}), 2 * 32);
}

TEST(L2, StaysWarmUntilItIsFlushed) {
  const std::unique_ptr<TraceFile> trace = trace_of({kChase, accesses(Space::global, kData, 0)});
  Simulator simulator(test_gpu());
  const uint64_t cold = simulator.run(*trace).cycles;
  EXPECT_EQ(cold - simulator.run(*trace).cycles, 200 + 15 + 2);
  simulator.flush_l2();
  EXPECT_EQ(simulator.run(*trace).cycles, cold);
  simulator.flush_l2();
  simulator.preload_l2({kData, 4});
  EXPECT_EQ(simulator.run(*trace).counters[Counter::dram_read_sectors], 0);
}

TEST(L2, DirtyLinesReachDramOnlyPastTheLimit) {
  EXPECT_EQ(simulate(streaming("STG.E [R0], R2", 8, 4)).counters[Counter::dram_write_sectors], 0);
  // 2 MiB are written, and half of the 1 MiB may stay dirty. Each of two channels keeps a batch of one line waiting.
  EXPECT_EQ(simulate(streaming("STG.E [R0], R2", 128, 4), {"l2.dirty_limit=0.5", "dram.write_batch=1"})
                .counters[Counter::dram_write_sectors],
            ((3 << 19) - 2 * kLineBytes) / kSectorBytes);
}

TEST(L2, StoresPastTheLimitRunAtTheSpeedOfDram) {
  const Settings narrow = {"dram.bus_width=64"};
  const uint64_t more_cycles = simulate(streaming("STG.E [R0], R2", 256, 4), narrow).cycles -
                               simulate(streaming("STG.E [R0], R2", 128, 4), narrow).cycles;
  EXPECT_NEAR(more_cycles, (2 << 20) / 16.0, 2000);
}

TEST(L2, WhatTheProfilerLeftIsCountedWhenItIsEvictedAndTakesNoTime) {
  const auto reading = [](int lines_a_warp, const std::string& mebibytes) {
    Simulator simulator(test_gpu({"launch.profiler_residue=" + mebibytes}));
    simulator.leave_profiler_residue();
    return simulator.run(*trace_of(streaming("LDG.E R0, [R2]", lines_a_warp, 4)));
  };
  EXPECT_EQ(reading(16, "0.25").counters[Counter::profiler_write_sectors], 0);
  const KernelTiming past_l2 = reading(128, "0.25");
  EXPECT_EQ(past_l2.counters[Counter::profiler_write_sectors], (1 << 18) / kSectorBytes);
  EXPECT_EQ(past_l2.counters[Counter::dram_write_sectors], 0);
  EXPECT_EQ(past_l2.cycles, reading(128, "0").cycles);
}

TEST(L2, EachSliceIsHomeToAnEvenShareOfARange) {
  const Machine machine(load_gpu("h100", {}));
  std::vector<int> lines(machine.slices);
  for (LineAddress line = line_holding(kData); line < line_holding(kData + (1 << 20)); line = line + 1)
    ++lines[machine.slice_for(line, machine.home_partition(line))];
  const auto [fewest, most] = std::minmax_element(lines.begin(), lines.end());
  EXPECT_LE(*most - *fewest, 8);
}

TEST(Coalescer, AnswersTheSmsOfAGpcWithOneRead) {
  const TestKernel kernel = {kChase, accesses(Space::global, kData, 4), {.grid = {4}, .block = {32}, .registers = 32}};
  EXPECT_EQ(simulate(kernel).counters[Counter::l2_read_sectors], 2 * 4);
  EXPECT_EQ(simulate(kernel, {"crossbar.coalescer_merges=1"}).counters[Counter::l2_read_sectors], 4 * 4);
}

TEST(Coalescer, AHitIsJoinedOnlyWhileItIsInTheSlice) {
  // Blocks 0 and 1 share a GPC, and the second waits before its load.
  const auto sectors_read = [](int waits, int16_t stride = 4) {
    TestKernel delayed = {.code = repeated("NOP ; stall=10", waits) + kChase,
                          .events = accesses(Space::global, kData, stride),
                          .shape = {.grid = {2}, .block = {32}, .registers = 32}};
    delayed.skips = [=](uint64_t block, uint32_t, uint32_t index) { return block == 0 && std::cmp_less(index, waits); };
    Simulator simulator(
        test_gpu({"chip.gpcs=1", "crossbar.coalescer_window=60", "crossbar.coalescer_partial_window=15"}));
    simulator.preload_l2({kData, kLineBytes});
    return simulator.run(*trace_of(delayed)).counters[Counter::l2_read_sectors];
  };
  EXPECT_EQ(sectors_read(5), 4);
  EXPECT_EQ(sectors_read(7), 2 * 4);
  EXPECT_EQ(sectors_read(1, 0), 1);
  EXPECT_EQ(sectors_read(3, 0), 2);
}

TEST(Crossbar, ASlicesQueueLetsReadsOfTwoSectorsJoinLaterButNotReadsOfOne) {
  // Two SMs read the same lines from a slow L2, one of them 30 cycles later.
  const auto merged_share = [](uint32_t lane_stride) {
    const TestKernel kernel = {
        .code = repeated("NOP ; stall=15", 2) + repeated("LDG.E.STRONG.GPU R0, [R2] ; stall=15", 400),
        .events = accesses(Space::global, kData, lane_stride, kLineBytes),
        .shape = {.grid = {2}, .block = {32}, .registers = 32},
        .skips = [](uint64_t block, uint32_t, uint32_t index) { return block == 0 && index < 2; }};
    const Counters counters =
        simulate(kernel, {"chip.gpcs=1", "l2.perfect=true", "l2.slice_bandwidth=2", "l2.slices=1",
                          "crossbar.coalescer_backlog=1000", "crossbar.cpc_reads_in_flight=64", "chip.cpcs=1"})
            .counters;
    return 1.0 * counters[Counter::merged_sectors] / counters[Counter::l1_load_sectors];
  };
  EXPECT_GT(merged_share(2), 0.4);
  EXPECT_LT(merged_share(1), 0.1);
}

TEST(Crossbar, AGpcWithoutCreditsReadsOneLineInEachRoundTrip) {
  const TestKernel kernel = {"LDG.E.STRONG.GPU R0, [R2]", accesses(Space::global, kData, 4, kLineBytes)};
  const auto line_cycles = [&](const char* credits) { return period(kernel, {"l2.perfect=true", credits}); };
  EXPECT_NEAR(line_cycles("crossbar.gpc_sectors_in_flight=4"), 2 * 50 + 60, 1);
  EXPECT_NEAR(line_cycles("crossbar.gpc_sectors_in_flight=16"), (2 * 50 + 60) / 4.0, 1);
}

TEST(Crossbar, TheSmsOfACpcShareItsCreditsAndAMergedReadTakesOneToo) {
  // Four SMs read the same lines. In one CPC they have four credits between them, and in two they have eight.
  const auto cycles = [](int reads, const char* cpcs) {
    const TestKernel kernel = {repeated("LDG.E.STRONG.GPU R0, [R2]", reads),
                               accesses(Space::global, kData, 4, kLineBytes),
                               {.grid = {4}, .block = {32}, .registers = 32}};
    return simulate(kernel, {"chip.gpcs=1", "l2.perfect=true", "crossbar.cpc_reads_in_flight=4", cpcs}).cycles;
  };
  const auto line_cycles = [&](const char* cpcs) { return (cycles(400, cpcs) - cycles(200, cpcs)) / 200.0; };
  EXPECT_NEAR(line_cycles("chip.cpcs=1"), 2 * 50 + 60, 4);
  EXPECT_NEAR(line_cycles("chip.cpcs=2"), (2 * 50 + 60) / 2.0, 4);
}

TEST(Translation, TheFirstTouchOfARegionPaysOnce) {
  const TestKernel kernel = {repeated(kChase, 4), accesses(Space::global, kData, 0, 4096)};
  EXPECT_EQ(simulate(kernel, {"crossbar.translation_latency=700"}).cycles - simulate(kernel).cycles, 700);
}

TEST(L2, ALoadWithThePrefetchHintBringsItsWholeLine) {
  const auto sectors_read = [](const std::string& load) {
    return simulate({load, accesses(Space::global, kData, 0, 0)}).counters[Counter::dram_read_sectors];
  };
  EXPECT_EQ(sectors_read("LDG.E R0, desc[UR4][R2.64]"), 2);
  EXPECT_EQ(sectors_read("LDG.E.LTC128B R0, desc[UR4][R2.64]"), 4);
}

TEST(Dram, AMissOpensARow) {
  EXPECT_EQ(period({kChase, accesses(Space::global, kData, 0, 1 << 20)}), kL2Hit + 200 + 15 + 2);
}

TEST(Dram, AnOpenRowSavesItsActivation) {
  EXPECT_EQ(period({kChase, accesses(Space::global, kData, 0, 128)}, {"dram.row_bytes=16384"}), kL2Hit + 200 + 2);
}

TEST(Dram, StreamingRunsAtTheBusWidth) {
  const uint64_t more_cycles =
      simulate(streaming("LDG.E R0, [R2]", 128, 4)).cycles - simulate(streaming("LDG.E R0, [R2]", 64, 4)).cycles;
  EXPECT_NEAR(more_cycles, (1 << 20) / 64.0, 160);
}

TEST(Dram, WritesFallBehindAStreamOfReadsUpToTheBacklog) {
  // Two channels keep 500 more lines each, less what the idle bus takes at the end.
  const uint64_t kept = sectors_written_by_a_sum(2, "0.1", 100) - sectors_written_by_a_sum(2, "0.1", 600);
  EXPECT_LE(kept, 2 * 500 * 4);
  EXPECT_GT(kept, 2 * 400 * 4);
}

TEST(Dram, WritesKeepUpIfTheirShareIsLargeEnough) {
  EXPECT_GT(sectors_written_by_a_sum(1, "0.6", 600), sectors_written_by_a_sum(1, "0.34", 600) + 1000);
}

TEST(Dram, ARequestWaitsOutItsBanksRefresh) {
  const TestKernel kernel = {repeated(kChase, 2), accesses(Space::global, kData, 0, 1 << 20)};
  const auto cycles = [&](int refresh) {
    return simulate(kernel, {"dram.banks=1", "dram.refresh_interval=700", "dram.refresh=" + std::to_string(refresh)})
        .cycles;
  };
  EXPECT_EQ(cycles(340) - cycles(240), 100);
}

TEST(AddressHash, SpreadsAnyStrideOverAnyNumberOfTargets) {
  const auto hash = find_policy<AddressHash>("l2.hash", "polynomial_modulo");
  for (const uint32_t targets : {3U, 40U, 47U, 64U, 94U}) {
    for (const uint64_t stride : {1U, 2U, 40U, 64U, 94U, 4096U}) {
      std::vector<int> counts(targets);
      for (uint64_t piece = 0; piece < 1000 * targets; ++piece) ++counts[hash.spread(12345 + piece * stride, targets)];
      EXPECT_LT(*std::max_element(counts.begin(), counts.end()), stride == 1 ? 1002 : 1150)
          << targets << " targets, stride " << stride;
    }
  }
}

}  // namespace warpglass
