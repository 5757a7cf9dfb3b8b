// A few seconds of what the fuzzer does, the same on every run.
#include <gtest/gtest.h>

#include <random>

#include "edge_numbers.h"
#include "fuzz_target.h"

namespace warpglass::fuzz {
namespace {

constexpr int kMutations = 300;

std::string mutated(std::string input, std::minstd_rand& random) {
  const size_t at = random() % input.size();
  switch (random() % 4) {
    case 0:
      return input.erase(at, 1 + random() % 64);
    case 1:
      return input.insert(at, input.substr(random() % input.size(), 1 + random() % 64));
    case 2:
      return with_edge_number(input, random);
    default:
      input[at] ^= 1 << random() % 8;
      return input;
  }
}

class Parser : public testing::TestWithParam<std::string> {};

TEST_P(Parser, ReadsItsSeedsAndSurvivesChangesToThem) {
  const Target& target = targets().at(GetParam());
  Seeds seeds = target.seeds();
  const size_t all = seeds.size();
  std::erase_if(seeds, [&](const std::string& seed) { return !target.accepts(seed); });
  // Some instructions fail outside the kernel that they came from.
  ASSERT_GE(seeds.size(), GetParam() == "listing" ? all * 3 / 4 : all);

  std::minstd_rand random(1);
  int refused = 0;
  for (int round = 0; round < kMutations; ++round)
    refused += target.accepts(mutated(seeds[round % seeds.size()], random)) ? 0 : 1;
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Fuzzed, Parser,
                         testing::Values("listing", "snapshot", "capture", "trace", "accel_sim_text", "tracez",
                                         "options", "cubin", "profile", "choices", "workload", "resume"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace warpglass::fuzz
