#include "gpu/occupancy.h"

#include "gpu/gpu_file.h"
#include "support/errors.h"

namespace warpglass {
namespace {

Occupancy on_h100(const LaunchShape& shape, const std::vector<std::string>& settings = {}) {
  return compute_occupancy(load_gpu("h100", settings), shape);
}

TEST(Occupancy, AGreenContextHasEightSmsOfEachGpcUnlessItsClustersAreLarger) {
  const auto gpcs = [](uint32_t sms, uint32_t cluster_blocks) {
    LaunchHeader launch;
    launch.sms = sms;
    launch.shape.cluster = {cluster_blocks};
    return *share_of(load_gpu("h100"), launch).chip.gpcs;
  };
  EXPECT_EQ(gpcs(32, 1), 4);
  EXPECT_EQ(gpcs(32, 16), 2);
  EXPECT_EQ(gpcs(96, 1), 8);
}

}  // namespace

TEST(Occupancy, NamesWhatLimitsIt) {
  const auto limit = [](const LaunchShape& shape) {
    return fmt::format("{} {}", on_h100(shape).blocks_per_sm, on_h100(shape).limit);
  };
  EXPECT_EQ(limit({.block = {256}, .registers = 16}), "8 warps");
  EXPECT_EQ(limit({.block = {128}, .registers = 34}), "12 registers");
  EXPECT_EQ(limit({.block = {256}, .registers = 16, .static_shared_bytes = 32768}), "6 shared memory");
  EXPECT_EQ(limit({.block = {32}, .registers = 16}), "32 blocks");
}

TEST(Occupancy, LargeClustersUseOnlyPartOfTheSms) {
  const auto sms_used = [](uint32_t size) {
    return size *
           on_h100(
               {.grid = {160}, .block = {128}, .cluster = Dim3{size}, .registers = 32, .dynamic_shared_bytes = 150000})
               .resident_clusters;
  };
  EXPECT_EQ(sms_used(2), 132);
  EXPECT_EQ(sms_used(4), 120);
  EXPECT_EQ(sms_used(8), 120);
  EXPECT_EQ(sms_used(16), 112);
}

TEST(Occupancy, AKernelThatCannotFitSaysWhy) {
  EXPECT_THAT(input_error_of([] { on_h100({.block = {1024}, .registers = 128}); }),
              HasSubstr("needs 131072 registers"));
  EXPECT_THAT(input_error_of([] { on_h100({.grid = {8}, .cluster = Dim3{8}}, {"chip.sms=16"}); }),
              HasSubstr("no GPC has the 8 SMs"));
  EXPECT_THAT(input_error_of([] { on_h100({.grid = {264}, .block = {1024}, .cooperative = true}, {"chip.sms=66"}); }),
              HasSubstr("could never end"));
}

}  // namespace warpglass
