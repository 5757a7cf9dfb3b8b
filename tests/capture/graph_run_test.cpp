#include "capture/graph_run.h"

#include "ordered_work.h"

namespace warpglass {
namespace {

class GraphRunTest : public OrderedWork {
 protected:
  // A graph of launches, each given by its edges.
  void replay(const StreamId& stream, const std::vector<std::vector<StepEdge>>& steps) {
    GraphRun run(order, stream, kGraph);
    for (const std::vector<StepEdge>& edges : steps) run.issue(edges, NodeKind::launch, save);
    run.finish();
  }
};

TEST_F(GraphRunTest, RootsFollowTheStreamAndTheStreamFollowsTheLeaves) {
  launch(kA);
  replay(kA, {{}, {{0}}, {{0}}, {}});
  launch_dependent(kA);
  EXPECT_EQ(edges_of(1), "stream:0");
  EXPECT_EQ(edges_of(2), "graph:1");
  EXPECT_EQ(edges_of(3), "graph:1");
  EXPECT_EQ(edges_of(4), "stream:0");
  EXPECT_EQ(edges_of(5), "stream:2 stream:3 stream:4");
}

TEST_F(GraphRunTest, ARedundantEdgeIsKept) {
  replay(kA, {{}, {{0}}, {{0}, {1}}});
  EXPECT_EQ(last_edges(), "graph:0 graph:1");
}

TEST_F(GraphRunTest, AProgrammaticEdgeIsKeptUnlessAFullOneRunsBesideIt) {
  replay(kA, {{}, {{0, true}}, {{1, true}, {1, false}}});
  EXPECT_EQ(edges_of(1), "programmatic:0");
  EXPECT_EQ(edges_of(2), "graph:1");
}

TEST_F(GraphRunTest, EdgesBridgeEmptyAndSkippedSteps) {
  GraphRun run(order, kA, kGraph);
  run.issue({}, NodeKind::launch, save);
  run.issue({}, NodeKind::memset, save);
  run.pass({{0}, {1}});
  run.issue({{2}}, NodeKind::launch, {});
  run.issue({{3}}, NodeKind::copy, save);
  EXPECT_EQ(last_edges(), "graph:0 graph:1");
}

TEST_F(GraphRunTest, LaunchesOfOneGraphAreNumberedAndNeverOverlap) {
  replay(kA, {{}});
  replay(kB, {{}});
  EXPECT_EQ(nodes[0].replay, 1);
  EXPECT_EQ(nodes[1], (Node{.after = {{0, EdgeKind::event}}, .stream = kB.id, .replay = 2}));
}

TEST_F(GraphRunTest, EventNodesJoinAGraphToOtherStreams) {
  launch(kB);
  order.record(kEvent, kB);
  GraphRun run(order, kA, kGraph);
  run.wait({}, kEvent);
  run.issue({{0}}, NodeKind::launch, save);
  run.record({{1}}, kOtherEvent);
  run.issue({{2}}, NodeKind::launch, save);
  run.finish();
  order.wait(kB, kOtherEvent);
  launch(kB);
  EXPECT_EQ(edges_of(1), "event:0");
  EXPECT_EQ(edges_of(3), "event:1");
}

TEST_F(GraphRunTest, AGraphWithNothingSavedLeavesItsStreamInOrder) {
  launch(kA);
  GraphRun run(order, kA, kGraph);
  run.issue({}, NodeKind::launch, {});
  run.finish();
  launch(kA);
  EXPECT_EQ(last_edges(), "stream:0");
}

}  // namespace
}  // namespace warpglass
