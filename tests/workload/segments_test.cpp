#include "workload/segments.h"

#include <gmock/gmock.h>

namespace warpglass {
namespace {

std::vector<size_t> starts_of(const std::vector<std::vector<Edge>>& edges) {
  Workload workload;
  for (const std::vector<Edge>& after : edges) workload.nodes.push_back({.after = after});
  return segment_starts(workload);
}

TEST(Segments, EachNodeOfAChainIsOne) { EXPECT_THAT(starts_of({{}, {{0}}, {{1}}}), testing::ElementsAre(0, 1, 2, 3)); }

TEST(Segments, BranchesStayTogether) {
  EXPECT_THAT(starts_of({{}, {{0}}, {{1}}, {{0}}, {{2}, {3}}}), testing::ElementsAre(0, 1, 4, 5));
}

TEST(Segments, ANodeThatWaitsForNothingJoinsAllBeforeIt) {
  EXPECT_THAT(starts_of({{}, {{0}}, {{1}}, {}}), testing::ElementsAre(0, 4));
}

}  // namespace
}  // namespace warpglass
