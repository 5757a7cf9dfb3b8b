#include "support/errors.h"
#include "test_kernel.h"

namespace warpglass {
namespace {

constexpr LaunchShape kPair = {.grid = {2}, .block = {32}, .cluster = Dim3{2}, .registers = 32};

void arrive(const Execution& at) { at.trace.add(BarrierArrival{}); }

std::string sleep_for(int cycles) { return repeated("NOP ; stall=10", cycles / 10); }

// Block 0 (or warp 0) sleeps and then signals; the other waits. Gives the cycles that the waiter's last instruction
// adds.
struct Handover {
  std::string signal;
  std::string wait;
  std::function<void(const Execution&)> events;
  LaunchShape shape;
  std::vector<Address> awaited_words;

  uint64_t cycles(int delay, const Settings& settings = {}) const {
    const uint32_t signal_index = 1 + delay / 10 + std::ranges::count(signal, '\n');
    const auto skips = [&](uint64_t block, uint32_t warp, uint32_t index) {
      return index != 0 && (block + warp == 0) != (index <= signal_index);
    };
    return simulate({"SYNCS.EXCH.64 URZ, [UR4], UR6\n" + sleep_for(delay) + signal + '\n' + wait +
                         " ; write=0\nNOP ; wait=1",
                     events, shape, skips, awaited_words},
                    settings)
        .cycles;
  }
};

Handover mbarrier_handover(LaunchShape shape, uint32_t target, uint32_t arrivals = 1) {
  const auto events = [=](const Execution& at) {
    if (at.instruction.has("EXCH") && at.warp == 0)
      at.trace.add(MbarrierEvent{MbarrierAction::init, 1, static_cast<uint32_t>(at.block << 24), arrivals});
    if (at.instruction.has("ARRIVE")) at.trace.add(MbarrierEvent{MbarrierAction::update, 1, target, 1});
    if (at.instruction.has("PHASECHK")) at.trace.add(MbarrierEvent{MbarrierAction::wait, 1, target, 1});
  };
  return {"SYNCS.ARRIVE.TRANS64 RZ, [UR4], RZ", "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R0", events, shape};
}

}  // namespace

TEST(BlockBarrier, CostsItsLatencyAndTwoCyclesForEachFurtherWarp) {
  const auto with_warps = [](uint32_t warps) {
    return period({"BAR.SYNC 0x0", arrive, {.block = {32 * warps}, .registers = 32}}, {"sm.barrier_latency=13"});
  };
  EXPECT_EQ(with_warps(1), 13);
  EXPECT_EQ(with_warps(8), 13 + 2 * 7);
}

TEST(BlockBarrier, DoesNotWaitForWarpsThatExited) {
  const TestKernel kernel = {
      "BAR.SYNC 0x0", arrive, {.block = {64}, .registers = 32}, [](uint64_t, uint32_t warp, uint32_t) {
        return warp == 1;
      }};
  EXPECT_EQ(period(kernel, {"sm.barrier_latency=13"}), 13);
}

// Each of eight warps loads from one bank, and then executes `ending`. All of them meet at a barrier.
double turn_of_shared_loads(const std::string& ending) {
  const auto events = [](const Execution& at) {
    if (at.instruction.mnemonic == "LDS") accesses(Space::shared, 0, 128)(at);
    if (at.instruction.mnemonic == "BAR") arrive(at);
  };
  return period({"LDS R0, [R1]\n" + ending, events, {.block = {256}, .registers = 32}}, {"l1.order_marker_cycles=10"});
}

TEST(BlockBarrier, SendsOneMarkerDownTheLoadStorePipelineAndWaitsForNoAccess) {
  EXPECT_EQ(turn_of_shared_loads("NOP"), 8 * 32);
  EXPECT_EQ(turn_of_shared_loads("BAR.SYNC 0x0"), 8 * 32 + 10);
}

TEST(BlockBarrier, SendsNoMarkerIfNothingWasAccessedSinceTheLast) {
  EXPECT_EQ(turn_of_shared_loads("BAR.SYNC 0x0\nBAR.SYNC 0x0"), 8 * 32 + 10);
}

TEST(Fence, OneOfTheBlockSendsAMarkerForEachWarp) { EXPECT_EQ(turn_of_shared_loads("MEMBAR.ALL.CTA"), 8 * (32 + 10)); }

TEST(Fence, ThoseOfTheBlockArriveAsAtABarrier) {
  EXPECT_EQ(period("MEMBAR.ALL.CTA", 16, {"sm.barrier_interval=3"}), 16 * 3);
}

TEST(ClusterBarrier, CostsAMessageBetweenSms) {
  EXPECT_EQ(period({"UCGABAR_ARV\nUCGABAR_WAIT", arrive, kPair}, {"sm.cluster_barrier_latency=5"}), 2 * 40 + 5);
}

TEST(Fence, AGpuWideOneTakesItsLatency) { EXPECT_EQ(period("MEMBAR.SC.GPU", 1, {"sm.gpu_fence_latency=600"}), 600); }

TEST(Fence, WaitsForTheWarpsStores) {
  EXPECT_EQ(period({"STG.E [R0], R2\nMEMBAR.SC.GPU", accesses(Space::global, kData, 4)}, {"sm.gpu_fence_latency=10"}),
            2 * (40 + 50) + 60 + 1);
}

TEST(Mbarrier, AWaitLastsAsLongAsTheArrivalTakes) {
  const Handover handover = mbarrier_handover({.block = {64}, .registers = 32}, 0);
  EXPECT_EQ(handover.cycles(800) - handover.cycles(300), 500);
  EXPECT_EQ(
      handover.cycles(300, {"sm.mbarrier_wake_latency=145"}) - handover.cycles(300, {"sm.mbarrier_wake_latency=45"}),
      100);
}

TEST(Mbarrier, ARemoteArrivalCrossesTwoLinks) {
  const Handover remote = mbarrier_handover(kPair, 1 << 24);
  EXPECT_EQ(remote.cycles(300, {"crossbar.sm_latency=70"}) - remote.cycles(300), 2 * 30);
}

TEST(Mbarrier, ADeadlockNamesTheWarpTheBarrierAndWhatIsOutstanding) {
  const std::string message =
      kernel_error_of([] { mbarrier_handover({.block = {64}, .registers = 32}, 0, 3).cycles(10); });
  EXPECT_THAT(message, HasSubstr("block (0,0,0) warp 1 waits before"));
  EXPECT_THAT(message, HasSubstr("the mbarrier at 0x0 is in phase 0 with 2 arrivals and 0 bytes outstanding"));
}

TEST(Polling, EndsAtTheFirstTurnAfterTheStore) {
  const auto events = [](const Execution& at) {
    if (at.instruction.space != Space::global) return;
    at.trace.add_strided_access(Space::global, 1, kData, 0);
    if (at.instruction.op_class == OpClass::load) at.trace.add(StoreWait{kData, 1});
  };
  const Handover handover = {"STG.E.STRONG.GPU [R0], R2",
                             "LDG.E.STRONG.GPU R0, [R2]",
                             events,
                             {.grid = {2}, .block = {32}, .registers = 32},
                             {kData}};
  constexpr int kTurn = 30 + 2 * (40 + 50) + 60;
  EXPECT_EQ(handover.cycles(1000 + 10 * kTurn) - handover.cycles(1000), 10 * kTurn);
  EXPECT_EQ(handover.cycles(1010), handover.cycles(1000));

  Handover by_flag = handover;
  by_flag.signal = "MEMBAR.SC.GPU\nSTG.E [R0], R2";
  EXPECT_EQ(by_flag.cycles(1000 + 10 * kTurn) - by_flag.cycles(1000), 10 * kTurn);
}

TEST(RemoteShared, ALoadCrossesFourLinks) {
  const TestKernel kernel = {"LD.E R0, [R0] ; write=0 wait=1", accesses(Space::remote_shared, 1 << 24, 0), kPair,
                             [](uint64_t block, uint32_t, uint32_t) { return block == 1; }};
  EXPECT_EQ(period(kernel, {"crossbar.remote_shared_bandwidth=32", "crossbar.remote_shared_latency=3"}),
            4 * 40 + 20 + 3 + 1);
}

TEST(RemoteShared, ScatteredLanesTakeAPacketEach) {
  const auto stores = [](int16_t stride) {
    return period({"ST.E [R0], R2", accesses(Space::remote_shared, 1 << 24, stride), kPair,
                   [](uint64_t block, uint32_t, uint32_t) { return block == 1; }},
                  {"crossbar.remote_shared_bandwidth=16"});
  };
  EXPECT_EQ(stores(4), 2 * 4);
  EXPECT_EQ(stores(36), 2 * 32);
}

TEST(RegisterBudget, AClaimWaitsForAnotherWarpsRelease) {
  const auto cycles = [](int delay) {
    const uint32_t release = delay / 10;
    return simulate(
               {.code = sleep_for(delay) + "USETMAXREG.DEALLOC.CTAPOOL 0x18\nUSETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0x28\n" +
                        sleep_for(500),
                .shape = {.block = {64}, .registers = 32},
                .skips = [&](uint64_t, uint32_t warp, uint32_t index) { return (warp == 0) != (index <= release); }})
        .cycles;
  };
  EXPECT_EQ(cycles(300) - cycles(100), 200);
}

}  // namespace warpglass
