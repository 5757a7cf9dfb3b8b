#include "run/run.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "report/placement.h"
#include "running.h"

namespace warpglass {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

double end_ns(const KernelResult& kernel) { return kernel.start_ns.value() + kernel.timing.value().nanoseconds; }

TEST_F(Running, FeedingNodesAsTheyAreNeededChangesNoTime) {
  TestProgram all_at_once;
  const std::pair<TestKernel, Node> nodes[] = {{{.code = "PREEXIT\n" + sleeper(2000).code}, {}},
                                               {{.code = "PREEXIT\nACQBULK"}, {.after = {{0, EdgeKind::programmatic}}}},
                                               {streamer(true, kData, 8, 20), {.stream = 1}},
                                               {{.code = "ACQBULK"}, {.after = {{1, EdgeKind::programmatic}}}},
                                               {streamer(false, kData, 8, 20), {.after = {{3}, {2, EdgeKind::event}}}}};
  for (const auto& [kernel, node] : nodes) add(kernel, node), all_at_once.launch(kernel, node);
  const std::vector<KernelTiming> expected = all_at_once.run();
  const RunResult result = run();
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(result.kernels[i].start_ns, start_of(expected[i])) << i;
    EXPECT_EQ(end_ns(result.kernels[i]), end_of(expected[i])) << i;
  }
  EXPECT_DOUBLE_EQ(run_total(result).nanoseconds, end_of(expected.back()));
}

TEST_F(Running, ResultsComeInTheLaunchesOrderWhicheverEndsFirst) {
  add(sleeper(9000));
  add(sleeper(100), {.stream = 1});
  std::vector<size_t> order;
  const RunResult result = run({.on_result = [&](const KernelResult& kernel) { order.push_back(kernel.index); }});
  EXPECT_LT(end_ns(result.kernels[1]), end_ns(result.kernels[0]));
  EXPECT_THAT(order, ElementsAre(0, 1));
}

TEST_F(Running, MoreStreamsThanNodesMayBeOpenAllRun) {
  for (uint64_t stream = 0; stream < 300; ++stream) add(sleeper(10), {.stream = stream});
  EXPECT_EQ(run().kernels.back().start_ns, 299 * 1000);
}

TEST_F(Running, ColdNodesAreLaidEndToEnd) {
  add(streamer(false, kData, 1, 1));
  add(streamer(false, kData, 1, 1), {.stream = 1});
  const RunResult result = run({.cold = true});
  EXPECT_EQ(result.kernels[1].timing.value().cycles, result.kernels[0].timing.value().cycles);
  EXPECT_EQ(result.kernels[1].start_ns, end_ns(result.kernels[0]) + 1600);
}

TEST_F(Running, AColdCaptureWalksThePagesOfEachRegionOnceAndItsLaterLaunchesCostTheProfilerMore) {
  const Address far = kData + (Address{1} << 30);
  for (const Address data : {kData, kData, far, far}) {
    add(streamer(false, data, 1, 1));
    input.launches.back().load_touched_memory = [data] { return std::vector<AddressRange>{{data, kLineBytes}}; };
  }
  const GpuConfig gpu = program_gpu({"crossbar.page_walk_latency=700", "launch.profiler_overhead=3000",
                                     "launch.profiler_late_overhead=200", "launch.profiler_early_launches=3"});
  for (const int threads : {1, 2}) {
    const RunResult result = simulate_workload(input, gpu, {.cold = true, .threads = threads});
    std::vector<uint64_t> added;
    for (const KernelResult& kernel : result.kernels)
      added.push_back(profiled_cycles(kernel.timing.value(), gpu) - result.kernels[1].timing.value().cycles);
    EXPECT_THAT(added, ElementsAre(3700, 3000, 3700, 3200));
  }
}

TEST_F(Running, CopiesWalkNoPagesUnlessTheCaptureIsFromAGpu) {
  input.workload.nodes.push_back(
      {.kind = NodeKind::copy, .transfers = {{on_device(kData), on_device(2 * kData), 4096}}});
  add(sleeper(10));
  const auto end = [&](const std::string& walk) {
    return simulate_workload(input, program_gpu({walk}), {.cold = true}).kernels[0].start_ns;
  };
  EXPECT_EQ(end("crossbar.page_walk_latency=7000"), end("crossbar.page_walk_latency=0"));
  input.launches.back().load_touched_memory = [] { return std::vector<AddressRange>(); };
  EXPECT_GT(end("crossbar.page_walk_latency=7000"), end("crossbar.page_walk_latency=0"));
}

TEST_F(Running, CopiesThatQueueForTheirEngineHoldNoLaunchBack) {
  for (uint64_t stream = 1; stream <= 300; ++stream) {
    input.workload.nodes.push_back(
        {.kind = NodeKind::copy, .stream = stream, .transfers = {{on_device(kData), pinned(), 4096}}});
  }
  add(sleeper(10));
  EXPECT_EQ(run().kernels[0].start_ns, 0);
}

TEST_F(Running, ACopyWithinTheHostIsCountedAsLeftOut) {
  input.workload.nodes.push_back({.kind = NodeKind::copy, .transfers = {{pinned(), pinned(), 4096}}});
  EXPECT_EQ(run().omissions, (Omissions{{"copies within the host, which its CPU does", 1}}));
}

TEST_F(Running, AMatchGetsAWarning) {
  add({.code = "MATCH.ANY R0, R1"});
  std::vector<std::string> warnings;
  run({.on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("has MATCH")));
}

TEST_F(Running, AWaitOnTheClockGetsAWarningAndANote) {
  add({.code = "CS2R R6, SR_CLOCKLO\nISETP.LT.U32.AND P0, PT, R6, 0x64, PT\n@P0 EXIT"});
  std::vector<std::string> warnings;
  const RunResult result = run({.on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("depends on clock()")));
  EXPECT_THAT(notes_on_total(result), testing::Contains(HasSubstr("depend on clock()")));
}

TEST_F(Running, ALaunchThatFailsInTheModelLeavesTheOthersTheirResults) {
  add(sleeper(500));
  add({.code = "BAR.SYNC 0x0", .events = [](const Execution& at) { at.trace.add(BarrierArrival{.threads = 64}); }},
      {.after = {{0}}});
  add(sleeper(500), {.after = {{1}}});
  const RunResult result = run();
  EXPECT_THAT(result.kernels[1].error, HasSubstr("deadlock"));
  EXPECT_EQ(result.kernels[2].timing.value().cycles, result.kernels[0].timing.value().cycles);
  EXPECT_GT(result.kernels[2].start_ns, end_ns(result.kernels[0]) + 1600);
  EXPECT_EQ(run_total(result).failed, 1);
}

TEST_F(Running, ALaunchThatDoesNotFitFailsAloneOnlyIfAsked) {
  add(sleeper(500));
  add(sleeper(500, {.block = {1024}, .registers = 255}), {.after = {{0}}});
  EXPECT_THROW(run(), InputError);
  const RunResult result = run({.survives_bad_launches = true});
  EXPECT_TRUE(result.kernels[1].is_bad_input);
  EXPECT_EQ(run_total(result).kernels, 1);
}

TEST(Totals, OverlapIsSharedAndAGapBelongsToTheNodeThatEndsIt) {
  const auto kernel = [](const char* tag, double start, double length) {
    return KernelResult{.header = {.tag = tag}, .timing = KernelTiming{.nanoseconds = length}, .start_ns = start};
  };
  const RunResult run = {.gpu = program_gpu(),
                         .kernels = {kernel("a", 0, 100), kernel("b", 60, 100)},
                         .transfers = {{{.kind = NodeKind::copy, .tag = "c"}, 200, 50}}};
  EXPECT_EQ(run_total(run).nanoseconds, 250);
  EXPECT_EQ(run_total(run).kernel_nanoseconds, 200);
  EXPECT_THAT(totals_by_tag(run),
              ElementsAre(testing::Field(&Total::nanoseconds, 80), testing::Field(&Total::nanoseconds, 80),
                          testing::Field(&Total::nanoseconds, 90)));
}

TEST(Totals, ResultsWithoutStartsAreBackToBack) {
  const KernelResult kernel = {.timing = KernelTiming{.nanoseconds = 100}};
  EXPECT_EQ(run_total({.gpu = program_gpu(), .kernels = {kernel, kernel}}).nanoseconds, 100 + 1600 + 100);
}

TEST(DefaultGpu, FollowsTheDriversName) {
  EXPECT_EQ(default_gpu_for({.gpu = CapturedGpu{"NVIDIA H200", 132}}), "h200");
  EXPECT_EQ(default_gpu_for({.gpu = CapturedGpu{"NVIDIA A100-SXM4-40GB", 108}}), "a100");
  EXPECT_EQ(default_gpu_for({.gpu = CapturedGpu{"NVIDIA GH200 480GB", 132}}), "h100");
  EXPECT_EQ(default_gpu_for({}), "h100");
}

}  // namespace
}  // namespace warpglass
