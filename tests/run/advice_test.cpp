#include "report/advice.h"

#include <gmock/gmock.h>

#include "run/advice/trace_edit.h"
#include "running.h"

namespace warpglass {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr LaunchShape kBlockForEachSm = {.grid = {4}, .block = {256}, .registers = 32};

TestKernel shared_reader(int16_t stride, int loads = 64) {
  return {.code = repeated("LDS R4, [R2] ; write=0", loads) + "NOP ; wait=0x1",
          .events = accesses(Space::shared, 0, stride),
          .shape = kBlockForEachSm};
}

// Each warp has 64 KiB of its own.
TestKernel global_reader(int16_t stride) {
  return {.code = repeated("LDG.E R4, [R2] ; write=0", 16) + "NOP ; wait=0x1",
          .events =
              [=](const Execution& at) {
                const Address base = kData + ((at.block * 8 + at.warp) << 16) + at.turn * kWarpLanes * stride;
                at.trace.add_strided_access(Space::global, kAllLanes, base, stride);
              },
          .shape = kBlockForEachSm};
}

class Advising : public Running {
 protected:
  void add_in_turn(const TestKernel& kernel) {
    const size_t count = input.workload.nodes.size();
    add(kernel, count == 0 ? Node() : Node{.after = {{static_cast<uint32_t>(count - 1)}}});
  }

  static double promised_ns(const KernelResult& kernel) {
    return kernel.advice->list.at(0).time_share * kernel.timing->nanoseconds;
  }
};

TEST_F(Advising, WithoutItsConflictsAKernelTakesTheTimeOfOneThatHasNone) {
  add(shared_reader(128));
  const KernelResult kernel = run({.advises = true}).kernels[0];
  ASSERT_THAT(kernel.advice->list, ElementsAre(Field(&Advice::cause, "bank_conflicts")));
  EXPECT_THAT(kernel.advice->list[0].remedy, HasSubstr("32 times the wavefronts"));
  EXPECT_NEAR(promised_ns(kernel), simulate(shared_reader(4)).nanoseconds, 1);
  EXPECT_EQ(kernel.advice->near_limit, "");
  EXPECT_EQ(kernel.timing->observation, nullptr);
}

TEST_F(Advising, AKernelThatKeepsAUnitBusyWithNeededWorkIsNearALimit) {
  add(shared_reader(4, 1024));
  const KernelResult kernel = run({.advises = true}).kernels[0];
  EXPECT_THAT(kernel.advice->list, IsEmpty());
  EXPECT_THAT(kernel.advice->near_limit, HasSubstr("L1 and shared memory"));
}

TEST_F(Advising, ExperimentsFindTheCachesAsTheLaunchDid) {
  for (int turn = 0; turn < 2; ++turn) add_in_turn(global_reader(32));
  const KernelResult warm = run({.advises = true}).kernels[1];
  const KernelResult cold = run({.cold = true, .advises = true}).kernels[1];
  EXPECT_EQ(warm.advice->list.at(0).cause, "uncoalesced_access");
  EXPECT_LT(promised_ns(warm), 0.6 * promised_ns(cold));
}

TEST_F(Advising, RepeatsShareAdviceAndSmallKernelsGetNone) {
  for (int turn = 0; turn < 3; ++turn) add_in_turn(shared_reader(128));
  add_in_turn(sleeper(10));
  const RunResult result = run({.advises = true});
  EXPECT_EQ(result.kernels[0].advice, result.kernels[2].advice);
  EXPECT_TRUE(result.kernels[0].advice->is_examined);
  EXPECT_FALSE(result.kernels[3].advice->is_examined);
  EXPECT_THAT(result.advice->notes, ElementsAre(HasSubstr("Not examined: 1 distinct kernel")));
}

TEST_F(Advising, AnEstimatedLaunchHasTheAdviceOfItsSample) {
  for (int turn = 0; turn < 40; ++turn) add_in_turn(shared_reader(128));
  const RunResult result = run({.reuse = true, .advises = true});
  const KernelResult& last = result.kernels.back();
  ASSERT_TRUE(last.reused_from);
  EXPECT_NEAR(promised_ns(last), promised_ns(result.kernels[*last.reused_from]), 0.05 * promised_ns(last));
}

TEST_F(Advising, ItChangesNoTimeAndMakesEachTraceOnce) {
  for (int turn = 0; turn < 3; ++turn) add_in_turn(global_reader(32));
  const RunResult plain = run();
  int traces = 0;
  for (LaunchInput& launch : input.launches)
    launch.provide_trace = [&, provide = launch.provide_trace](const Path& path) { return ++traces, provide(path); };
  const RunResult advised = run({.advises = true});
  EXPECT_EQ(traces, 3);
  for (size_t index = 0; index < 3; ++index) {
    EXPECT_EQ(advised.kernels[index].timing->cycles, plain.kernels[index].timing->cycles);
    EXPECT_EQ(plain.kernels[index].advice, nullptr);
  }
}

TEST_F(Advising, ItIsTheSameOnAnyNumberOfThreads) {
  for (int turn = 0; turn < 4; ++turn) add_in_turn(global_reader(32)), add_in_turn(shared_reader(64));
  for (const bool cold : {false, true}) {
    const RunResult one = run({.cold = cold, .advises = true}),
                    many = run({.cold = cold, .threads = 4, .advises = true});
    for (size_t index = 0; index < 8; ++index)
      EXPECT_EQ(promised_ns(one.kernels[index]), promised_ns(many.kernels[index]));
  }
}

TEST_F(Advising, ShortLaunchesOnAStreamArePromisedTheTimeOfAGraph) {
  for (int turn = 0; turn < 20; ++turn) add_in_turn(sleeper(500));
  const RunResult result = run({.advises = true});
  ASSERT_THAT(result.advice->list, ElementsAre(Field(&Advice::cause, "launch_gaps")));
  const double graph_ns = run_total(run({.launch_mode = LaunchMode::graph})).nanoseconds;
  EXPECT_NEAR(result.advice->list[0].time_share * run_total(result).nanoseconds, graph_ns, 0.01 * graph_ns);
}

TEST_F(Advising, ALastWaveOfOneBlockCostsMostOfAWave) {
  add(sleeper(10000, {.grid = {5}, .block = {1024}, .registers = 64}));
  const KernelResult kernel = run({.advises = true}).kernels[0];
  const auto advice = std::ranges::find(kernel.advice->list, "last_wave", &Advice::cause);
  ASSERT_NE(advice, kernel.advice->list.end());
  EXPECT_NEAR(advice->time_share, 5.0 / 8, 0.02);
}

TEST(InstructionCounts, GiveSectorsAndWavefrontsToTheInstructionThatCausedThem) {
  const TestKernel kernel = {
      .code = "LDG.E R4, [R2] ; write=0\nLDG.E R5, [R2] ; write=0 wait=0x1\nSTS [R2], R4 ; wait=0x1",
      .events = [](const Execution& at) { accesses(at.turn < 2 ? Space::global : Space::shared, 0, 16)(at); }};
  const KernelTiming timing = Simulator(test_gpu()).run(*trace_of(kernel), {.observe = ObserveOptions()});
  const std::vector<InstructionProfile>& code = timing.observation->code;
  const auto counts = [&](size_t index) {
    const InstructionTally& tally = code[index].tally;
    return std::vector{tally.threads,        tally.requests,   tally.sectors,  tally.excess_sectors,
                       tally.l1_hit_sectors, tally.wavefronts, tally.conflicts};
  };
  EXPECT_THAT(counts(0), ElementsAre(32, 1, 16, 12, 0, 0, 0));
  EXPECT_THAT(counts(1), ElementsAre(32, 1, 16, 12, 16, 0, 0));
  EXPECT_THAT(counts(2), ElementsAre(32, 0, 0, 0, 0, 4, 3));
  EXPECT_GT(code[0].tally.caused_stalls, 5 * code[1].tally.caused_stalls);
}

TEST(RunAhead, LoadsThatRunThreeAheadTakeAQuarterOfTheTime) {
  constexpr int kLoads = 64;
  TestKernel kernel = streamer(false, kData, 1, kLoads);
  kernel.code = repeated("LDG.E R4, [R2] ; write=0\nNOP ; wait=0x1", kLoads);
  const std::unique_ptr<TraceFile> trace = trace_of(kernel);
  const LaunchChanges changes = {.runs_ahead = std::vector(2 * kLoads + 1, true), .bytes_ahead = 3 * kLineBytes};
  TimedDevice device(test_gpu());
  const NodeId node = device.submit({.trace = trace.get(), .changes = &changes});
  device.run_to_end();
  const KernelTiming ahead = device.close(node), plain = simulate(kernel);
  EXPECT_NEAR(ahead.nanoseconds / plain.nanoseconds, 0.27, 0.03);
  EXPECT_EQ(ahead.counters[Counter::dram_read_sectors], plain.counters[Counter::dram_read_sectors]);
}

TEST(TraceEditor, ACopyOfEveryStepTakesTheSameCycles) {
  const std::unique_ptr<TraceFile> trace = trace_of(global_reader(32));
  const std::unique_ptr<TraceFile> copy =
      advice::TraceEditor(*trace, 2).edit_steps([](uint64_t) { return &advice::Step::copy; });
  const KernelTiming before = Simulator(test_gpu()).run(*trace), after = Simulator(test_gpu()).run(*copy);
  EXPECT_EQ(after.cycles, before.cycles);
  EXPECT_EQ(after.counters, before.counters);
}

TEST(TraceEditor, RegroupingKeepsEveryWarp) {
  const std::unique_ptr<TraceFile> trace = trace_of(global_reader(4));
  for (const auto& [warps, blocks] : {std::pair(2U, 16U), {24U, 2U}}) {
    const std::unique_ptr<TraceFile> regrouped = advice::TraceEditor(*trace, 1).regroup(warps);
    EXPECT_EQ(regrouped->info().header.shape.grid.count(), blocks);
    EXPECT_EQ(Simulator(test_gpu()).run(*regrouped).counters[Counter::dram_read_sectors], 32 * 16 * 4U);
  }
}

}  // namespace
}  // namespace warpglass
