#include "model/sm/issue/sub_core.h"

#include <gtest/gtest.h>

#include <random>

namespace warpglass {
namespace {

TEST(SlotsByAge, TheQuickPickIsThatOfThePolicyGreedyOldest) {
  const auto policy = find_policy<WarpScheduler>("sm.warp_scheduler", "greedy_oldest");
  std::minstd_rand random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c)
  SlotsByAge by_age;
  std::vector<uint8_t> expected;
  for (int turn = 0; turn < 5000; ++turn) {
    if (by_age.is_full() || (expected.size() > 1 && random() % 2 == 0)) {
      const uint8_t slot = expected[random() % expected.size()];
      by_age.vacate(slot);
      std::erase(expected, slot);
    } else {
      expected.push_back(by_age.take_lowest_free());
    }
    ASSERT_TRUE(std::ranges::equal(by_age.slots(), expected));
    uint32_t ready = 0;
    for (int count = 0; count < 3; ++count) ready |= 1U << expected[random() % expected.size()];
    ASSERT_EQ(by_age.oldest_of(ready), policy.pick(ready, 0, expected));
  }
}

}  // namespace
}  // namespace warpglass
