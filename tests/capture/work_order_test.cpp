#include "capture/work_order.h"

#include <bitset>
#include <random>

#include "ordered_work.h"

namespace warpglass {
namespace {

using WorkOrderTest = OrderedWork;

TEST_F(WorkOrderTest, ANodeFollowsTheOneBeforeItOnItsOwnStream) {
  launch(kA);
  launch(kB);
  order.issue(kA, NodeKind::copy, save);
  EXPECT_EQ(edges_of(1), "");
  EXPECT_EQ(nodes[2], (Node{.kind = NodeKind::copy, .after = {{0, EdgeKind::stream}}, .stream = kA.id}));
}

TEST_F(WorkOrderTest, AWaitIsForWhatTheEventHeldAtThatMoment) {
  launch(kA);
  join(kB, kA);
  launch(kA);
  order.record(kEvent, kA);
  launch(kB);
  EXPECT_EQ(last_edges(), "event:0");
}

TEST_F(WorkOrderTest, AnEventThatWasNeverRecordedOrIsGoneOrdersNothing) {
  launch(kA);
  order.record(kEvent, kA);
  order.forget(kEvent);
  order.wait(kB, kEvent);
  order.wait(kB, kOtherEvent);
  launch(kB);
  EXPECT_EQ(last_edges(), "");
}

TEST_F(WorkOrderTest, AnEventPassesOnWhatItsStreamWaitedFor) {
  launch(kA);
  join(kB, kA);
  join(kBlocking, kB);
  launch(kBlocking);
  EXPECT_EQ(last_edges(), "event:0");
}

TEST_F(WorkOrderTest, AnEdgeThatAnotherImpliesIsLeftOut) {
  launch(kA);
  join(kB, kA);
  launch(kB);
  join(kA, kB);
  launch(kA);
  EXPECT_EQ(last_edges(), "event:1");
}

TEST_F(WorkOrderTest, TheLegacyStreamAndBlockingStreamsWaitForEachOther) {
  const StreamId per_thread = {2, blocking, kContext};
  launch(kBlocking);
  launch(per_thread);
  launch(kA);
  launch(kLegacy);
  launch(per_thread);
  launch(kB);
  EXPECT_EQ(edges_of(1), "");
  EXPECT_EQ(edges_of(3), "stream:0 stream:1");
  EXPECT_EQ(edges_of(4), "stream:3");
  EXPECT_EQ(edges_of(5), "");
}

TEST_F(WorkOrderTest, AnEventOnTheLegacyStreamHoldsTheBlockingStreams) {
  launch(kBlocking);
  join(kA, kLegacy);
  launch(kA);
  EXPECT_EQ(last_edges(), "event:0");
}

TEST_F(WorkOrderTest, AHostWaitOrdersTheNextNodeOfEveryStream) {
  launch(kA);
  launch(kB);
  order.host_waited(order.work_of(kA));
  launch(kA);
  launch(kB);
  launch(kB);
  EXPECT_EQ(edges_of(2), "host:0");
  EXPECT_EQ(edges_of(3), "host:0 stream:1");
  EXPECT_EQ(edges_of(4), "stream:3");
}

TEST_F(WorkOrderTest, AHostWaitLeavesOutWorkIssuedAfterItBegan) {
  launch(kA);
  const Waits awaited = order.work_of(kContext);
  launch(kA);
  order.host_waited(awaited);
  launch(kB);
  EXPECT_EQ(last_edges(), "host:0");
}

TEST_F(WorkOrderTest, AWholeContextIncludesItsGreenOnesButNotTheReverse) {
  const StreamId in_green = {20, non_blocking, kGreen};
  launch(kA);
  launch(in_green);
  EXPECT_EQ(nodes[1].context, 1);
  EXPECT_EQ(order.work_of(kGreen).edges(0).size(), 1);
  EXPECT_EQ(order.work_of(kContext).edges(0).size(), 2);
}

TEST_F(WorkOrderTest, AContextCanWaitForAnEvent) {
  launch(kA);
  order.record(kEvent, kContext);
  order.wait(kGreen, kEvent);
  launch({20, non_blocking, kGreen});
  launch(kB);
  EXPECT_EQ(edges_of(1), "event:0");
  EXPECT_EQ(edges_of(2), "");
}

TEST_F(WorkOrderTest, ADependentLaunchOverlapsOnlyALaunch) {
  launch(kA);
  launch_dependent(kA);
  order.issue(kA, NodeKind::memset, save);
  launch_dependent(kA);
  EXPECT_EQ(edges_of(1), "programmatic:0");
  EXPECT_EQ(edges_of(2), "stream:1");
  EXPECT_EQ(edges_of(3), "stream:2");
}

TEST_F(WorkOrderTest, ADependentLaunchWaitsInFullForALaunchThatAnEventHolds) {
  launch(kA);
  join(kA, kA);
  launch_dependent(kA);
  EXPECT_EQ(last_edges(), "event:0");
}

TEST_F(WorkOrderTest, AnEventThatALaunchTriggersGivesAProgrammaticEdge) {
  launch(kA);
  order.record_trigger(kEvent, kA);
  order.wait(kB, kEvent);
  launch(kB);
  EXPECT_EQ(last_edges(), "programmatic:0");
}

TEST_F(WorkOrderTest, EdgesBridgeWorkThatIsNotSaved) {
  launch(kA);
  skip(kA);
  join(kB, kA);
  order.issue(kB, NodeKind::copy, [](const Node&) { return false; });
  order.pass(kB);
  launch(kB);
  EXPECT_EQ(last_edges(), "event:0");
}

TEST_F(WorkOrderTest, ABridgeIsProgrammaticOnlyIfAllOfItIs) {
  launch(kA);
  skip(kA, true);
  launch_dependent(kA);
  skip(kA);
  launch_dependent(kA);
  EXPECT_EQ(edges_of(1), "programmatic:0");
  EXPECT_EQ(edges_of(2), "stream:1");
}

TEST_F(WorkOrderTest, EachGpuNumbersItsOwnNodesAndTheOrderPassesThroughTheOthers) {
  const StreamId elsewhere = {30, non_blocking, kOtherGpu};
  launch(kA);
  join(elsewhere, kA);
  launch(elsewhere);
  launch(elsewhere);
  join(kB, elsewhere);
  launch(kB);
  EXPECT_EQ(edges_of(1), "");
  EXPECT_EQ(edges_of(2), "stream:0");
  EXPECT_EQ(edges_of(3), "event:0");
}

TEST_F(WorkOrderTest, RandomProgramsKeepExactlyTheOrderThatTheyDemand) {
  constexpr size_t kNodes = 2000, kStreams = 6;
  using Before = std::bitset<kNodes>;
  std::vector<Before> implied;
  Before streams[kStreams], events[2], host;
  std::minstd_rand random(1);
  while (nodes.size() < kNodes) {
    const size_t index = random() % kStreams, event = random() % 2, action = random() % 40;
    const StreamId stream = {index, non_blocking, kContext};
    if (action == 0) {
      order.host_waited(order.work_of(stream));
      host |= streams[index];
    } else if (action < 8) {
      order.record(kHandles + event, stream);
      events[event] = streams[index];
    } else if (action < 16) {
      order.wait(stream, kHandles + event);
      streams[index] |= events[event];
    } else if (action < 22) {
      skip(stream);
    } else {
      launch(stream);
      Before before;
      for (const Edge& edge : nodes.back().after) before |= implied[edge.from];
      ASSERT_EQ(before, streams[index] | host) << "node " << implied.size();
      ASSERT_LE(nodes.back().after.size(), kStreams);
      streams[index] = implied.emplace_back(before.set(nodes.size() - 1));
    }
  }
}

}  // namespace
}  // namespace warpglass
