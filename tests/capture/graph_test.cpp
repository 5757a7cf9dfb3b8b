#include "capture/graph_dot.h"
#include "capture/graph_order.h"
#include "support/errors.h"

namespace warpglass {
namespace {

TEST(GraphOrder, DependenciesComeFirstAndOtherwiseTheOrderOfCreation) {
  EXPECT_THAT(dependency_order(5, {{3, 0}, {1, 3}, {0, 4}, {2, 4}}), testing::ElementsAre(1, 2, 3, 0, 4));
}

TEST(GraphDot, NamesAreDemangledAndLayersStayText) {
  const std::string dot = annotate_graph_dot(
      "| {ID | 0 (topoId: 0) | _ZN3lib4gemmIfEEvPT_\\<\\<\\<1,128,0\\>\\>\\>}\n"
      "| {{node handle | func handle} | {0x00000000000000AB | 0x00000000000000CD}}\n"
      "| {{node handle | func handle} | {0x00000000000000EF | 0x00000000000000AB}}\n",
      [](uint64_t handle) { return handle == 0xab ? "a|\"b\"" : ""; });
  EXPECT_EQ(dot,
            "| {ID | 0 (topoId: 0) | void lib::gemm\\<float\\>(float*)\\<\\<\\<1,128,0\\>\\>\\>}\n"
            "| {layer | a\\|\\\"b\\\"}\n"
            "| {{node handle | func handle} | {0x00000000000000AB | 0x00000000000000CD}}\n"
            "| {{node handle | func handle} | {0x00000000000000EF | 0x00000000000000AB}}\n");
}

}  // namespace
}  // namespace warpglass
