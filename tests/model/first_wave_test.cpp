#include "model/first_wave.h"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "gpu/gpu_file.h"

namespace warpglass {
namespace {

// The H100's first eight SMs are the unclustered ones.
class FirstWave : public testing::Test {
 protected:
  std::vector<UnitId> of(uint64_t blocks) const {
    std::vector<UnitId> in_turn(machine.sms);
    std::iota(in_turn.begin(), in_turn.end(), 0);
    return first_wave(machine, in_turn, blocks);
  }

  const Machine machine{load_gpu("h100")};
};

TEST_F(FirstWave, ASmallGridTakesTheUnclusteredSmsAndThenOneSmOfEachGpc) {
  const std::vector<UnitId> sms = of(16);
  EXPECT_THAT(std::span(sms).first(8), testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  for (int gpc = 0; gpc < 8; ++gpc) EXPECT_EQ(machine.sm_places[sms[8 + gpc]].gpc, gpc);
}

TEST_F(FirstWave, NoTpcGetsTwoBlocksWhileAnotherHasNone) {
  const std::vector<UnitId> sms = of(64);
  std::set<int> tpcs;
  for (const UnitId sm : std::span(sms).subspan(8)) EXPECT_TRUE(tpcs.insert(sm / 2).second) << sm;
  EXPECT_TRUE(std::ranges::is_sorted(sms));
}

TEST_F(FirstWave, AllSmsGetAsManyBlocksButTheUnclusteredGetTheirsEarly) {
  const std::vector<UnitId> sms = of(528);
  for (int sm = 0; sm < machine.sms; ++sm) EXPECT_EQ(std::ranges::count(sms, sm), 4) << sm;
  const auto first_half = std::span(sms).first(264);
  EXPECT_EQ(std::ranges::count(first_half, 0), 3);
  EXPECT_EQ(std::ranges::count(first_half, 8), 2);
}

}  // namespace
}  // namespace warpglass
