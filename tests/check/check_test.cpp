#include <gtest/gtest.h>

#include "check/launch_check.h"
#include "check/shadow_memory.h"
#include "small_launch.h"

namespace warpglass::check {
namespace {

LaunchFindings findings_of(const SmallLaunch& launch, const CheckOptions& options = {}) {
  return check_launch([&] { return launch.before; }, launch.gpu, options);
}

VectorClock clock_of(Agent agent, Epoch epoch) {
  VectorClock clock;
  clock.raise(agent, epoch);
  return clock;
}

TEST(GridClock, JoinsClocksOfAnyHeightsAndLeavesCopiesAlone) {
  GridClock known(3, clock_of(1, 5));
  const GridClock copy = known;
  known.join({70'000, clock_of(0, 2)});
  known.join({3, clock_of(2, 7)});
  EXPECT_EQ(known[3][1], 5);
  EXPECT_EQ(known[3][2], 7);
  EXPECT_EQ(known[70'000][0], 2);
  EXPECT_EQ(known[70'001][0], 0);
  EXPECT_EQ(copy[3][2], 0);
  EXPECT_EQ(copy[3 + 64][1], 0);
}

TEST(ShadowMemory, KeepsTheLatestPagesWithinItsBudget) {
  constexpr uint64_t kKeptPages = 16;
  constexpr uint64_t kPageBytes = uint64_t{ShadowMemory::kPageWords} * ShadowMemory::kWordBytes;
  ShadowMemory memory(kKeptPages * sizeof(ShadowMemory::Page));
  for (uint32_t page = 0; page < 1000; ++page) {
    memory.stay_within_budget();
    const AccessRecord record = {.instruction = page};
    memory.page_of(page * kPageBytes).histories[0] = memory.add({&record, 1});
  }
  EXPECT_TRUE(memory.has_forgotten());
  EXPECT_EQ(memory.records_of(memory.page_of(999 * kPageBytes).histories[0])[0].instruction, 999);
  for (uint32_t page = 0; page < 1000 - kKeptPages; ++page)
    EXPECT_EQ(memory.page_of(page * kPageBytes).histories[0], 0);
}

TEST(Check, SaysWhenItHasForgottenAccesses) {
  const SmallLaunch launch("STG.E desc[UR4][R4.64], R0", 1024, 32);
  EXPECT_TRUE(findings_of(launch).gaps.empty());
  const LaunchFindings cramped = findings_of(launch, {.shadow_bytes = 32 << 10});
  EXPECT_TRUE(cramped.findings.empty());
  ASSERT_EQ(cramped.gaps.size(), 1);
  EXPECT_NE(cramped.gaps[0].find("outgrew its memory"), std::string::npos);
}

// Each warp reads what the next one wrote.
TEST(Check, TheBarrierOfAWarpgroupOrdersOnlyWithItsWait) {
  const auto exchange_with = [](const std::string& barrier) {
    SmallLaunch launch("SHF.L.U32 R6, R0, 0x2, RZ\nSTS [R6+0x400], R0\n" + barrier +
                           "\nLOP3.LUT R6, R6, 0x80, RZ, 0x3c, !PT\nLDS R7, [R6+0x400]",
                       128);
    launch.shape().static_shared_bytes = 512;
    return findings_of(launch).findings.size();
  };
  EXPECT_EQ(exchange_with("WARPGROUP.ARRIVE\nWARPGROUP.WAIT"), 0);
  EXPECT_EQ(exchange_with("WARPGROUP.ARRIVE"), 1);
}

// Stores 16 bytes in bulk, and then does `rest`.
std::vector<Finding> findings_after_bulk_store(const std::string& rest) {
  const SmallLaunch launch(
      "STS.128 [0x400], R0\nFENCE.VIEW.ASYNC.S\nUMOV UR8, 0x400\nUMOV UR10, 0x1\nUBLKCP.G.S [UR2], [UR8], "
      "UR10\nUTMACMDFLUSH; read=3\n" +
          rest,
      1);
  return findings_of(launch).findings;
}

TEST(Check, AWaitMaskEndsTheGroupsOfItsScoreboard) {
  EXPECT_TRUE(findings_after_bulk_store("STS [0x400], R0; wait=0x8").empty());
  EXPECT_TRUE(findings_after_bulk_store("@!PT MOV R7, R0; wait=0x8\nSTS [0x400], R0").empty());
  EXPECT_EQ(findings_after_bulk_store("STS [0x400], R0; wait=0x4").at(0).kind, "in_flight");
}

TEST(Check, OnlyCodeWithWaitMasksMayExitDuringABulkStore) {
  EXPECT_EQ(findings_after_bulk_store("").at(0).severity, Severity::error);
  EXPECT_EQ(findings_after_bulk_store("EXIT\nNOP; wait=0x8").at(0).severity, Severity::warning);
}

}  // namespace
}  // namespace warpglass::check
