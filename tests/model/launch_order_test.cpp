// Streams, events, graphs and programmatic dependence.
#include "test_program.h"

namespace warpglass {
namespace {

Node in_graph(const std::vector<size_t>& after, uint64_t replay = 1) {
  Node node = {.replay = replay};
  for (const size_t from : after) node.after.push_back({from, EdgeKind::graph});
  return node;
}

TEST(Streams, ALaunchFollowsTheOneBeforeItAfterTheGap) {
  TestProgram program;
  program.launch(sleeper(500), {.after = {{program.launch(sleeper(500))}}});
  const auto nodes = program.run();
  EXPECT_EQ(start_of(nodes[0]), 0);
  EXPECT_EQ(gap_between(nodes[0], nodes[1]), 1600);
  EXPECT_EQ(nodes[0].cycles, nodes[1].cycles);
}

TEST(Streams, TwoOverlapButPassTheFrontEndOneByOne) {
  TestProgram program;
  program.launch(sleeper(5000));
  program.launch(sleeper(5000), {.stream = 1});
  const auto nodes = program.run();
  EXPECT_EQ(start_of(nodes[1]), 1000);
  EXPECT_EQ(end_of(nodes[1]), end_of(nodes[0]) + 1000);
}

TEST(Streams, AWaitForAnEventEndsWithTheLaterOfTwoLaunches) {
  TestProgram program;
  program.launch(sleeper(500));
  program.launch(sleeper(5000), {.stream = 1});
  program.launch(sleeper(500), {.after = {{0}, {1, EdgeKind::event}}});
  const auto nodes = program.run();
  EXPECT_EQ(gap_between(nodes[1], nodes[2]), 1600 + 200);
}

TEST(Streams, GapsGrowWhileMoreStreamsWaitThanTheFrontEndHolds) {
  const auto first_gap = [](uint64_t waiting_streams, EdgeKind kind) {
    TestProgram program;
    program.launch(sleeper(500), {.after = {{program.launch(sleeper(500))}}});
    for (uint64_t stream = 1; stream <= waiting_streams; ++stream)
      program.launch(sleeper(500), {.after = {{1, kind}}, .stream = stream});
    const auto nodes = program.run();
    return gap_between(nodes[0], nodes[1]);
  };
  EXPECT_EQ(first_gap(1, EdgeKind::event), 1600);
  EXPECT_EQ(first_gap(2, EdgeKind::event), 1600 + 3000 / 3);
  EXPECT_EQ(first_gap(3, EdgeKind::event), 1600 + 3000 / 2);
  // What the host issues only after it has waited is in no queue yet.
  EXPECT_EQ(first_gap(2, EdgeKind::host), 1600);
}

TEST(Graphs, AStraightOneHasTheShortestGap) {
  TestProgram program;
  program.launch(sleeper(500), in_graph({}));
  program.launch(sleeper(500), in_graph({0}));
  program.launch(sleeper(500), {.after = {{1}}, .replay = 2});
  const auto nodes = program.run();
  EXPECT_EQ(gap_between(nodes[0], nodes[1]), 600);
  EXPECT_EQ(gap_between(nodes[1], nodes[2]), 2000);
}

TEST(Graphs, BranchesOverlapAndJoin) {
  TestProgram program;
  program.launch(sleeper(500), in_graph({}));
  program.launch(sleeper(3000), in_graph({0}));
  program.launch(sleeper(5000), in_graph({0}));
  program.launch(sleeper(500), in_graph({1, 2}));
  const auto nodes = program.run();
  EXPECT_EQ(gap_between(nodes[0], nodes[1]), 600 + 200);
  EXPECT_EQ(start_of(nodes[2]), start_of(nodes[1]) + 150);
  EXPECT_EQ(gap_between(nodes[2], nodes[3]), 600 + 200);
}

TEST(Graphs, AWideForkTakesASecondGap) {
  TestProgram program;
  program.launch(sleeper(500), in_graph({}));
  for (int branch = 0; branch < 5; ++branch) program.launch(sleeper(500), in_graph({0}));
  const auto nodes = program.run();
  EXPECT_EQ(gap_between(nodes[0], nodes[1]), 2 * (600 + 200) + 150);
}

TEST(Graphs, BranchesThatStartTogetherWaitForTheirParameters) {
  const TestKernel kernel = {.code = "IADD3 R0, R1, c[0x0][0x210], RZ"};
  TestProgram program;
  program.launch(sleeper(5000), in_graph({}));
  program.launch(kernel, in_graph({0}));
  program.launch(kernel, in_graph({0}));
  const auto cycles_with = [&](const std::string& latency) {
    return program.run({"fetch.perfect=false", "graph.parameter_latency=" + latency})[1].cycles;
  };
  EXPECT_EQ(cycles_with("950") - cycles_with("450"), 500);
}

// The first triggers after about 1,000 cycles of its 6,000, and the second runs for 1,000 on each side of its wait.
std::vector<KernelTiming> dependent_pair(const std::string& trigger, const std::string& wait, uint64_t replay = 0) {
  TestProgram program;
  program.launch({.code = sleeper(1000).code + trigger + '\n' + sleeper(5000).code}, {.replay = replay});
  program.launch({.code = sleeper(1000).code + wait + '\n' + sleeper(1000).code},
                 {.after = {{0, EdgeKind::programmatic}}, .replay = replay});
  return program.run();
}

TEST(DependentLaunch, ItStartsAfterTheTrigger) {
  // The block's start and its trigger each cross the link.
  EXPECT_NEAR(start_of(dependent_pair("PREEXIT", "ACQBULK")[1]), 90 + 1000 + 90 + 500, 5);
  EXPECT_NEAR(start_of(dependent_pair("PREEXIT", "ACQBULK", 1)[1]), 90 + 1000 + 90 + 250, 5);
}

TEST(DependentLaunch, ItsWaitEndsAfterTheFirstLaunchDoes) {
  const auto nodes = dependent_pair("PREEXIT", "ACQBULK");
  EXPECT_NEAR(end_of(nodes[1]) - end_of(nodes[0]), 400 + simulate(sleeper(1000)).cycles, 5);
  EXPECT_NEAR(nodes[1].counters[Counter::stall_sleeping], end_of(nodes[0]) + 400 - start_of(nodes[1]) - 1000, 5);
}

TEST(DependentLaunch, WithoutATriggerItStartsWhenTheBlocksHaveExited) {
  const auto nodes = dependent_pair("NOP", "ACQBULK");
  EXPECT_EQ(gap_between(nodes[0], nodes[1]), 500);
}

TEST(DependentLaunch, WhatFollowsOneThatNeverWaitsFollowsBoth) {
  TestProgram program;
  program.launch({.code = "PREEXIT\n" + sleeper(8000).code});
  program.launch(sleeper(500), {.after = {{0, EdgeKind::programmatic}}});
  program.launch(sleeper(500), {.after = {{1}}});
  const auto nodes = program.run();
  EXPECT_LT(end_of(nodes[1]), end_of(nodes[0]) - 5000);
  EXPECT_EQ(gap_between(nodes[0], nodes[2]), 1600);
}

}  // namespace
}  // namespace warpglass
