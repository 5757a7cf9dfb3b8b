#include "run/sampling/recent_lines.h"
#include "run/sampling/time_fit.h"
#include "running.h"

namespace warpglass {
namespace {

// One code for any length. One block sleeps for `excess` longer, and the other for as much less.
TestKernel napper(uint32_t nanoseconds, uint32_t excess = 0) {
  return {.code = "NANOSLEEP 0x1\nNOP",
          .events =
              [=](const Execution& at) {
                at.trace.add(Sleep{at.block == 0 ? nanoseconds + excess : nanoseconds - excess});
              },
          .shape = {.grid = {2}, .block = {32}, .registers = 32}};
}

class Sampling : public Running {
 protected:
  void follow(const TestKernel& kernel, EdgeKind kind = EdgeKind::stream) {
    const size_t count = input.workload.nodes.size();
    add(kernel, {.after = count == 0 ? std::vector<Edge>() : std::vector<Edge>{{count - 1, kind}}});
  }

  // Also checks the total against that of timing every node.
  size_t count_samples(RunOptions options = {}) {
    const double truth = run_total(whole = run(options)).nanoseconds;
    options.reuse = true;
    const double total = run_total(sampled = run(options)).nanoseconds;
    EXPECT_NEAR(total, truth, truth / 100);
    EXPECT_NEAR(total, truth, sampled.sampling_error_ns.value() + 1e-6);
    return std::ranges::count(sampled.kernels, std::optional<size_t>(), &KernelResult::reused_from);
  }

  RunResult whole, sampled;
};

TEST_F(Sampling, RepeatsTakeTheWarmTimeAndNotThatOfTheFirst) {
  for (int turn = 0; turn < 200; ++turn) follow(streamer(false, kData, 4, 40));
  EXPECT_LT(count_samples(), 30);
  EXPECT_GT(whole.kernels[0].timing.value().cycles, whole.kernels[199].timing.value().cycles * 1.1);
  EXPECT_NEAR(sampled.kernels[199].timing.value().cycles, whole.kernels[199].timing.value().cycles, 2);
}

TEST_F(Sampling, LaunchesThatFindTheirDataInL2AreToldFromThoseThatDoNot) {
  for (Address turn = 0; turn < 200; ++turn)
    follow(streamer(false, kData + (std::max<Address>(turn, 99) << 16), 4, 40));
  EXPECT_LT(count_samples(), 60);
}

TEST_F(Sampling, ALateLaunchFindsWhatASkippedOneLeftInL2) {
  for (Address turn = 0; turn < 80; ++turn) follow(streamer(true, kData + (turn << 16), 1, 8));
  follow(streamer(false, kData + (60 << 16), 1, 8));
  count_samples();
  ASSERT_TRUE(sampled.kernels[60].reused_from);
  EXPECT_EQ(sampled.kernels[80].timing.value().counters[Counter::l2_read_hits], 8 * 4);
}

TEST_F(Sampling, WorkThatGrowsALittleIsInterpolated) {
  for (int turn = 0; turn < 200; ++turn) follow(napper(20'000 + 50 * turn));
  EXPECT_LT(count_samples(), 110);
  EXPECT_NEAR(sampled.kernels[150].timing.value().nanoseconds, whole.kernels[150].timing.value().nanoseconds, 250);
}

TEST_F(Sampling, AGridThatGrowsIntoAnotherWaveIsNotInterpolated) {
  TestKernel kernel = sleeper(4000, {.block = {256}, .registers = 32});
  const uint32_t wave = compute_occupancy(program_gpu(), kernel.shape).resident_clusters;
  for (uint32_t turn = 0; turn < 100; ++turn) {
    kernel.shape.grid.x = wave - 1 + turn / 25;
    follow(kernel);
  }
  count_samples();
}

TEST_F(Sampling, StreamsThatNeverMeetAreNamed) {
  for (int turn = 0; turn < 120; ++turn) follow(sleeper(10));
  add(sleeper(10), {.stream = 1});
  std::string warnings;
  count_samples({.on_warning = [&](const std::string& text) { warnings += text; }});
  EXPECT_THAT(warnings, testing::HasSubstr("121 of the 121 nodes are all timed"));
}

TEST_F(Sampling, WorkThatDiffersMuchIsNotMerged) {
  for (int turn = 0; turn < 100; ++turn) follow(napper(turn == 70 ? 90'000 : 3000));
  count_samples();
  EXPECT_EQ(sampled.kernels[70].reused_from, std::nullopt);
}

TEST_F(Sampling, MoreAreTimedWhereTheyVary) {
  for (uint32_t turn = 0; turn < 100; ++turn) follow(napper(10'000, turn % 3 * 4000));
  EXPECT_GT(count_samples(), 80);
}

TEST_F(Sampling, DependentLaunchesKeepTheirOverlap) {
  for (int turn = 0; turn < 100; ++turn)
    follow({.code = "PREEXIT\n" + sleeper(2000).code + "\nACQBULK"}, EdgeKind::programmatic);
  count_samples();
  EXPECT_TRUE(std::ranges::is_sorted(sampled.kernels, {}, &KernelResult::start_ns));
}

TEST_F(Sampling, BranchesAreSampledTogether) {
  follow(sleeper(100));
  for (size_t fork = 0; fork < 150; fork += 3) {
    add(sleeper(9000), {.after = {{fork}}});
    add(sleeper(5000), {.after = {{fork, EdgeKind::event}}, .stream = 1});
    add(sleeper(100), {.after = {{fork + 1}, {fork + 2, EdgeKind::event}}});
  }
  EXPECT_LT(count_samples(), 60);
  EXPECT_NEAR(sampled.kernels[149].start_ns.value(), whole.kernels[149].start_ns.value(), 10);
}

TEST_F(Sampling, CopiesAreSampledToo) {
  for (size_t turn = 0; turn < 100; ++turn) {
    follow(sleeper(500));
    input.workload.nodes.push_back(
        {.kind = NodeKind::copy, .after = {{2 * turn}}, .transfers = {{pinned(), on_device(kData), 1 << 18}}});
  }
  EXPECT_LT(count_samples(), 30);
  EXPECT_EQ(sampled.transfers.size(), 100);
}

TEST_F(Sampling, ColdLaunchesNeedNoLeadIn) {
  for (int turn = 0; turn < 40; ++turn) follow(napper(turn % 2 == 0 ? 50'000 : 90'000));
  EXPECT_LT(count_samples({.cold = true}), 12);
}

TEST_F(Sampling, EveryLaunchThatFailsIsReported) {
  const TestKernel stuck = {.code = "BAR.SYNC 0x0",
                            .events = [](const Execution& at) { at.trace.add(BarrierArrival{.threads = 64}); }};
  for (int turn = 0; turn < 30; ++turn) follow(turn % 2 == 0 ? sleeper(500) : stuck);
  EXPECT_EQ(run_total(run({.reuse = true})).failed, 15);
}

TEST(TimeFit, IsALineOnlyWhereSizesDiffer) {
  TimeFit level, rising;
  for (const double step : {0, 1}) {
    level.add(1000 + step, 5000 + 100 * step);
    rising.add(1000 + 100 * step, 5000 + 100 * step);
  }
  EXPECT_DOUBLE_EQ(level.at(1050), 5050);
  EXPECT_DOUBLE_EQ(rising.at(1025), 5025);
  EXPECT_GT(rising.variance_of_sum(1, 1300), rising.variance_of_sum(1, 1050));
}

TEST(RecentLines, ForgetsWhatOtherWorkHasPushedOut) {
  RecentLines recent(1000);
  EXPECT_EQ(recent.add({.bytes = 300, .written = {{0, 300}}}), 0);
  EXPECT_EQ(recent.add({.bytes = 100, .read = {{100, 100}}}), 100);
  EXPECT_EQ(recent.add({.bytes = 100, .read = {{250, 100}}}), 50);
  recent.add({.bytes = 1000});
  EXPECT_EQ(recent.add({.bytes = 300, .read = {{0, 300}}}), 0);
}

}  // namespace
}  // namespace warpglass
