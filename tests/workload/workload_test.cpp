#include <gmock/gmock.h>

#include "workload/filter.h"
#include "workload/streams.h"

namespace warpglass {
namespace {

using testing::ElementsAre;

// A launch on stream 7, then a graph that forks in two and joins.
Workload diamond() {
  const auto in_graph = [](std::vector<Edge> after, size_t launch) {
    return Node{.after = std::move(after), .stream = 7, .replay = 1, .launch = launch};
  };
  return {{{.stream = 7},
           in_graph({{0, EdgeKind::stream}}, 1),
           in_graph({{1, EdgeKind::programmatic}}, 2),
           in_graph({{1, EdgeKind::graph}}, 3),
           in_graph({{2, EdgeKind::graph}, {3, EdgeKind::graph}}, 4)}};
}

std::vector<uint64_t> each(const Workload& workload, uint64_t Node::*number) {
  std::vector<uint64_t> numbers;
  for (const Node& node : workload.nodes) numbers.push_back(node.*number);
  return numbers;
}

TEST(Branches, EachFurtherOneGetsAStream) {
  Workload workload = diamond();
  spread_branches(workload);
  EXPECT_THAT(each(workload, &Node::stream), ElementsAre(7, 7, 7, 8, 7));
}

TEST(LaunchModes, AGraphBecomesStreamsWithEvents) {
  Workload workload = diamond();
  spread_branches(workload);
  set_launch_mode(workload, LaunchMode::stream);
  EXPECT_THAT(each(workload, &Node::replay), ElementsAre(0, 0, 0, 0, 0));
  EXPECT_THAT(workload.nodes[2].after, ElementsAre(Edge{1, EdgeKind::programmatic}));
  EXPECT_THAT(workload.nodes[4].after, ElementsAre(Edge{2, EdgeKind::stream}, Edge{3, EdgeKind::event}));
}

TEST(LaunchModes, AStreamBecomesOneGraphWithoutWaitsOfTheHost) {
  Workload workload = launches_on_one_stream(3);
  workload.nodes[2].after[0].kind = EdgeKind::host;
  set_launch_mode(workload, LaunchMode::graph);
  EXPECT_THAT(each(workload, &Node::replay), ElementsAre(1, 1, 1));
  EXPECT_THAT(workload.nodes[2].after, ElementsAre(Edge{1, EdgeKind::graph}));
}

TEST(Filtering, OrderBridgesTheNodesThatAreDropped) {
  Workload workload = diamond();
  spread_branches(workload);
  keep_nodes(workload, [](const Node& node) { return node.launch != 1; });
  EXPECT_THAT(workload.nodes[1].after, ElementsAre(Edge{0, EdgeKind::graph}));
  EXPECT_THAT(workload.nodes[2].after, ElementsAre(Edge{0, EdgeKind::graph}));
  EXPECT_THAT(workload.nodes[3].after, ElementsAre(Edge{1, EdgeKind::graph}, Edge{2, EdgeKind::graph}));
}

TEST(Appending, TheSecondWaitsForEveryLooseEndOfTheFirst) {
  Workload workload = diamond();
  workload.nodes.pop_back();
  workload.omissions["things"] = 2;
  Workload second = diamond();
  second.omissions["things"] = 3;
  append(workload, second, 4);
  EXPECT_THAT(workload.nodes[4].after, ElementsAre(Edge{2, EdgeKind::stream}, Edge{3, EdgeKind::stream}));
  EXPECT_THAT(workload.nodes[5].after, ElementsAre(Edge{4, EdgeKind::stream}));
  EXPECT_EQ(workload.nodes[5].launch, 5);
  EXPECT_EQ(workload.nodes[5].replay, 2);
  EXPECT_EQ(workload.omissions["things"], 5);
}

}  // namespace
}  // namespace warpglass
