// Launches that share the GPU, and what each leaves to the next.
#include "base/error.h"
#include "gpu/gpu_file.h"
#include "model/frontend/sm_shares.h"
#include "test_program.h"

namespace warpglass {
namespace {

LaunchShape grid_of(uint32_t blocks, uint32_t threads, uint32_t registers = 32, uint32_t shared_kib = 0) {
  return {.grid = {blocks}, .block = {threads}, .registers = registers, .dynamic_shared_bytes = shared_kib * 1024};
}

// The second is ready 1,000 cycles after the first has started on all four SMs. 0 if it found room at once.
int64_t wait_for_room(const LaunchShape& first, const LaunchShape& second) {
  TestProgram program;
  program.launch(sleeper(5000, first));
  program.launch(sleeper(500, second), {.stream = 1});
  return start_of(program.run()[1]) - 1000;
}

TEST(Sharing, ABlockJoinsAnSmThatHasWarpsToSpare) {
  EXPECT_EQ(wait_for_room(grid_of(4, 1024), grid_of(4, 1024)), 0);
  EXPECT_NEAR(wait_for_room(grid_of(8, 1024), grid_of(1, 32)), 4300, 100);
}

TEST(Sharing, ABlockNeedsItsRegisters) {
  EXPECT_EQ(wait_for_room(grid_of(4, 256, 128), grid_of(4, 256, 128)), 0);
  EXPECT_NEAR(wait_for_room(grid_of(4, 256, 128), grid_of(4, 256, 136)), 4300, 100);
}

TEST(Sharing, ABlockNeedsItsSharedMemory) {
  EXPECT_EQ(wait_for_room(grid_of(4, 32, 32, 100), grid_of(4, 32, 32, 100)), 0);
  EXPECT_NEAR(wait_for_room(grid_of(4, 32, 32, 130), grid_of(4, 32, 32, 100)), 4300, 100);
}

TEST(Sharing, TheCarveOutGrowsOnlyInAnEmptySm) {
  EXPECT_EQ(wait_for_room(grid_of(4, 32, 32, 100), grid_of(4, 32)), 0);
  EXPECT_NEAR(wait_for_room(grid_of(4, 32), grid_of(4, 32, 32, 100)), 4300, 100);
}

TEST(Sharing, AGreenContextHasOnlyItsOwnSms) {
  TestKernel kernel = sleeper(5000, grid_of(4, 32, 32, 200));
  const uint64_t on_all = simulate(kernel).cycles;
  kernel.sms = 2;
  TestProgram program;
  program.launch(kernel, {.context = 1});
  program.launch(kernel, {.stream = 1, .context = 2});
  const auto nodes = program.run();
  EXPECT_NEAR(nodes[0].cycles, 2 * on_all, 20);
  EXPECT_NEAR(nodes[1].cycles, 2 * on_all, 20);
}

TEST(Sharing, AGreenContextDoesNotWaitForTheBlocksOfAnother) {
  TestKernel kernel = sleeper(5000, grid_of(16, 32, 32, 200));
  kernel.sms = 2;
  TestProgram program;
  program.launch(kernel, {.context = 1});
  program.launch(kernel, {.stream = 1, .context = 2});
  EXPECT_EQ(start_of(program.run()[1]), 1000);
}

TEST(Sharing, GreenContextsGetWholeGpcsForTheirClusters) {
  SmShares shares(place_sms(load_gpu("h100")));
  std::vector<int> owners(132);
  for (uint64_t context = 1; context <= 7; ++context) {
    const std::vector<bool>& share = shares.of(context, 16, 16);
    for (size_t sm = 0; sm < owners.size(); ++sm) owners[sm] += share[sm] ? 1 : 0;
  }
  EXPECT_EQ(std::ranges::count(owners, 1), 7 * 16);
  EXPECT_THROW(shares.of(8, 16, 16), InputError);
}

TEST(Sharing, AGreenContextWithSmallClustersGetsEightSmsOfEachGpc) {
  const std::vector<SmPlace> places = place_sms(load_gpu("h100"));
  const std::vector<bool> share = SmShares(places).of(1, 32, 2);
  std::map<int, int> by_gpc;
  for (size_t sm = 0; sm < share.size(); ++sm) by_gpc[places[sm].gpc] += share[sm] ? 1 : 0;
  EXPECT_EQ(std::ranges::count(by_gpc, 8, &std::pair<const int, int>::second), 4);
}

TEST(Sharing, LaunchesThatOverlapKeepTheirOwnCounts) {
  TestProgram program;
  program.launch(streamer(false, kData, 8, 100));
  program.launch(streamer(true, kData + (1 << 20), 4, 50), {.stream = 1});
  const auto nodes = program.run({"launch.fetch_interval=10"});
  ASSERT_LT(start_of(nodes[1]), 100);
  EXPECT_EQ(nodes[0].counters[Counter::instructions], 8 * 102);
  EXPECT_EQ(nodes[0].counters[Counter::dram_read_sectors], 8 * 100 * 4);
  EXPECT_EQ(nodes[0].counters[Counter::l2_write_sectors], 0);
  EXPECT_EQ(nodes[1].counters[Counter::instructions], 4 * 52);
  EXPECT_EQ(nodes[1].counters[Counter::dram_read_sectors], 0);
  EXPECT_EQ(nodes[1].counters[Counter::l2_write_sectors], 4 * 50 * 4);
  EXPECT_NEAR(nodes[1].counters[Counter::sm_active], 4 * nodes[1].busiest_sm_cycles, 100);
}

TEST(Sharing, ALaunchEmptiesL1UnderAnother) {
  const std::string load = "LDG.E R4, [R2] ; write=0\nNOP ; wait=0x1\n";
  const auto run = [&](bool is_disturbed) {
    TestProgram program;
    program.launch({.code = load + sleeper(3000).code + load, .events = accesses(Space::global, kData, 4)});
    if (is_disturbed) program.launch(sleeper(10), {.stream = 1});
    return program.run()[0];
  };
  EXPECT_EQ(run(false).counters[Counter::l1_load_hits], 4);
  EXPECT_EQ(run(true).counters[Counter::l1_load_hits], 0);
  // Two links each way, and the slice.
  EXPECT_NEAR(run(true).cycles - run(false).cycles, 2 * (40 + 50) + 60, 10);
}

TEST(Sharing, AHitWaitsBehindMissesThatASliceHasNoRoomFor) {
  const auto cycles_of_hit = [](const std::string& fills) {
    TestProgram program;
    program.launch(streamer(false, kData, 1, 1));
    program.launch(streamer(false, kData + (1 << 20), 3, 1000), {.after = {{0}}});
    program.launch(streamer(false, kData, 1, 1), {.after = {{0, EdgeKind::event}}, .stream = 1});
    return program.run({"l2.fills_in_flight=" + fills})[2].cycles;
  };
  EXPECT_NEAR(cycles_of_hit("100000"), simulate(streamer(false, kData, 1, 1)).cycles - 215, 60);
  EXPECT_GT(cycles_of_hit("16"), cycles_of_hit("100000") + 1000);
}

std::vector<KernelTiming> in_a_row(const std::vector<TestKernel>& kernels, const Settings& settings = {}) {
  TestProgram program;
  for (size_t i = 0; i < kernels.size(); ++i) program.launch(kernels[i], i == 0 ? Node() : Node{.after = {{i - 1}}});
  return program.run(settings);
}

TEST(CarryOver, L2KeepsItsLinesAndL1DoesNot) {
  const auto nodes = in_a_row({streamer(false, kData, 1, 1), streamer(false, kData, 1, 1)});
  EXPECT_EQ(nodes[1].counters[Counter::l1_load_hits], 0);
  EXPECT_EQ(nodes[1].counters[Counter::l2_read_hits], 4);
  EXPECT_NEAR(nodes[0].cycles - nodes[1].cycles, 200 + 15, 15);
}

TEST(CarryOver, ATranslationIsPaidForOnce) {
  const std::vector kernels = {streamer(false, kData, 1, 1), streamer(false, kData + (1 << 16), 1, 1)};
  const auto free = in_a_row(kernels);
  const auto paid = in_a_row(kernels, {"crossbar.translation_latency=500"});
  EXPECT_EQ(paid[0].cycles - free[0].cycles, 500);
  EXPECT_EQ(paid[1].cycles, free[1].cycles);
}

TEST(Start, ParametersWaitBehindOnlySoMuchCode) {
  const auto cycles = [](const char* lag) {
    const auto skips = [](uint64_t, uint32_t, uint32_t index) { return index > 0 && index < 1023; };
    return simulate({.code = "IADD3 R0, R1, c[0x0][0x210], RZ\n" + repeated("NOP", 1022), .skips = skips},
                    {"fetch.perfect=false", "fetch.parameter_delay=100", lag})
        .cycles;
  };
  EXPECT_EQ(cycles("fetch.parameter_lag=12") - cycles("fetch.parameter_lag=10"), 200);
  EXPECT_EQ(cycles("fetch.parameter_lag=64"), cycles("fetch.parameter_lag=16"));
}

TEST(Start, SmsOfOneGpcDelayEachOthersFirstFetches) {
  const auto run = [](uint32_t blocks, const char* contention) {
    return simulate({.code = "NOP", .shape = {.grid = {blocks}, .block = {32}, .registers = 32}},
                    {"chip.sms=64", "chip.gpcs=32", "fetch.perfect=false", contention});
  };
  const auto added_wait = [&](uint32_t blocks) {
    return run(blocks, "fetch.preload_contention=50").counters[Counter::stall_no_instruction] -
           run(blocks, "fetch.preload_contention=0").counters[Counter::stall_no_instruction];
  };
  EXPECT_EQ(added_wait(1), 0);
  EXPECT_NEAR(added_wait(64) / 64.0, 50, 1);
  // The last to be served waits twice the mean.
  EXPECT_NEAR(run(64, "fetch.preload_contention=1000").cycles - run(64, "fetch.preload_contention=500").cycles, 1000,
              20);
}

TEST(CarryOver, CodeStaysInTheSm) {
  const TestKernel kernel = {.code = repeated("NOP", 800)};
  const auto nodes = in_a_row({kernel, kernel}, {"fetch.perfect=false"});
  EXPECT_GT(nodes[0].counters[Counter::stall_no_instruction], 900);
  EXPECT_EQ(nodes[1].counters[Counter::stall_no_instruction], 0);
  EXPECT_EQ(nodes[1].cycles, simulate(kernel).cycles);
}

TEST(CarryOver, ALaunchPreloadsInItsGapOrInAGraphWhileTheOneBeforeRuns) {
  const TestKernel kernel = {.code = "IADD3 R0, R1, c[0x0][0x210], RZ"};
  const Settings slow = {"fetch.perfect=false", "fetch.preload_latency=1000", "fetch.parameter_delay=0"};
  const uint64_t alone = in_a_row({kernel}, slow)[0].cycles;
  EXPECT_EQ(alone - in_a_row({sleeper(500), kernel}, slow)[1].cycles, 1600 - 1000);
  TestProgram graph;
  graph.launch(kernel, {.after = {{graph.launch(sleeper(500), {.replay = 1}), EdgeKind::graph}}, .replay = 1});
  EXPECT_EQ(alone - graph.run(slow)[1].cycles, 1000 - 90);
}

TEST(CarryOver, WritesThatWaitForDramSlowTheNextLaunch) {
  const TestKernel writer = streamer(true, kData, 32, 400);
  const TestKernel reader = streamer(false, kData + (16 << 20), 8, 100);
  const auto after = [&](const std::string& gap) {
    return in_a_row({writer, reader}, {"launch.gap=" + gap, "l2.dirty_limit=1", "dram.bus_width=64"});
  };
  const auto at_once = after("10");
  ASSERT_GT(at_once[0].counters[Counter::queued_write_sectors], 1000);
  EXPECT_GT(at_once[1].cycles, after("1000000")[1].cycles + 1000);
}

TEST(CarryOver, AWriteTakesTheOtherPartitionsCopyAway) {
  const Settings halves = {"l2.partitions=2"};
  // With two SMs each, two contexts are in different partitions.
  const auto reread = [&](uint64_t writer_context) {
    TestKernel reader = streamer(false, kData, 1, 32), writer = streamer(true, kData, 1, 32);
    reader.sms = writer.sms = 2;
    TestProgram program;
    program.launch(reader, {.context = 1});
    program.launch(writer, {.after = {{0}}, .context = writer_context});
    program.launch(reader, {.after = {{1}}, .context = 1});
    return program.run(halves)[2];
  };
  EXPECT_EQ(reread(1).counters[Counter::l2_far_sectors], 0);
  EXPECT_EQ(reread(2).counters[Counter::l2_far_sectors], 32 * 4);
  EXPECT_GT(reread(2).cycles, reread(1).cycles + 100);
}

TEST(CarryOver, TheClockIsStillLowJustAfterTensorWork) {
  const TestKernel tensor = {.code = repeated("HMMA.16816.F32 R4, R8, R12, R4 ; stall=15", 200)};
  const auto next_after = [&](const std::string& gap) {
    return in_a_row({tensor, sleeper(500)}, {"chip.tensor_clock_drop=0.2", "launch.gap=" + gap})[1];
  };
  EXPECT_NEAR(next_after("100").nanoseconds, 1.25 * next_after("100").cycles, 0.01);
  EXPECT_NEAR(next_after("20000").nanoseconds, next_after("20000").cycles, 0.01);
}

TEST(CarryOver, TimePassesTwoToTheThirtyTwo) {
  const GpuConfig gpu = program_gpu();
  const auto trace = trace_of(streamer(false, kData, 8, 20));
  TimedDevice device(gpu);
  const Edge after = {device.submit({.nanoseconds = 5e9})};
  const NodeId late = device.submit({.trace = trace.get()}, {&after, 1});
  device.run_to_end();
  const KernelTiming timing = device.close(late);
  EXPECT_EQ(timing.start_cycle, 5'000'001'600);
  EXPECT_NEAR(timing.cycles, Simulator(gpu).run(*trace).cycles, 20);
}

TEST(TimedDevice, ResultsAreTheSameOnAnyThreadsAndSpan) {
  TestProgram program;
  program.transfer({pinned(), on_device(kData), 64 << 10});
  program.launch({.code = "PREEXIT\n" + streamer(false, kData, 1, 30).code,
                  .events = streamer(false, kData, 1, 30).events,
                  .shape = grid_of(20, 64)},
                 {.stream = 1});
  program.launch({.code = "ACQBULK\n" + sleeper(300).code, .shape = grid_of(40, 256)},
                 {.after = {{1, EdgeKind::programmatic}}, .stream = 1});
  program.launch(streamer(true, kData, 24, 60), {.stream = 2, .replay = 1});
  program.transfer({std::nullopt, on_device(kData + (1 << 20)), 64 << 10}, {.stream = 2, .replay = 1});
  program.launch(streamer(false, kData, 24, 60), {.after = {{0}, {2, EdgeKind::event}, {3, EdgeKind::event}}});
  const Settings settings = {"l2.partitions=2", "fetch.perfect=false"};
  const auto expected = program.run(settings);
  for (const auto& nodes :
       {program.run(settings, 2), program.run(settings, 5), program.run(settings, 1, {.span = 1})}) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      EXPECT_EQ(nodes[i].start_cycle, expected[i].start_cycle) << i;
      EXPECT_EQ(nodes[i].cycles, expected[i].cycles) << i;
      EXPECT_EQ(nodes[i].counters, expected[i].counters) << i;
    }
  }
}

}  // namespace
}  // namespace warpglass
