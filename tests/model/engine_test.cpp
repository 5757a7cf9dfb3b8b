#include "model/engine/engine.h"

#include <deque>

#include "support/errors.h"
#include "test_kernel.h"

namespace warpglass {
namespace {

// Scattered loads, stores and atomics on a small table, with barriers, over several waves of clusters.
TestKernel busy_kernel() {
  const auto events = [](const Execution& at) {
    if (at.instruction.op_class > OpClass::atomic) return at.trace.add(BarrierArrival{});
    LaneAddresses addresses;
    for (uint32_t lane = 0; lane < kWarpLanes; ++lane)
      addresses[lane] = kData + (at.block * 977 + at.warp * 131 + at.turn * 31 + lane / 4) * 7919 % 20000 * 64;
    at.trace.add_access(Space::global, kAllLanes, addresses);
  };
  return {repeated("LDG.E R0, [R2] ; write=0\nFADD R1, R0, R0 ; wait=1\nBAR.SYNC 0x0\nSTG.E [R2], R1\nATOMG.E.ADD PT, "
                   "R4, [R2], R1 ; write=1\n"
                   "UCGABAR_ARV\nUCGABAR_WAIT\nHMMA.16816.F32 R8, R4, R6, R8 ; wait=2",
                   2),
          events,
          {.grid = {48}, .block = {256}, .cluster = Dim3{2}, .registers = 128}};
}

KernelTiming run_busy_kernel(int threads, uint32_t lookahead, Settings settings = {}) {
  static const std::unique_ptr<TraceFile> trace = trace_of(busy_kernel());
  settings.insert(settings.begin(), {"chip.sms=12", "l2.partitions=2", "l2.size=0.25", "fetch.perfect=false",
                                     "chip.tensor_clock_drop=0.1", "crossbar.translation_latency=500"});
  const GpuConfig gpu = test_gpu(settings);
  return Simulator(gpu, threads).run(*trace, {.sample_interval_ns = 1000, .span = lookahead});
}

void expect_same(const KernelTiming& a, const KernelTiming& b) {
  EXPECT_EQ(a.cycles, b.cycles);
  EXPECT_EQ(a.nanoseconds, b.nanoseconds);
  EXPECT_TRUE(a.counters == b.counters);
  EXPECT_TRUE(a.samples == b.samples);
}

TestKernel waves(uint32_t blocks, uint64_t stream = 0) {
  return {.code = repeated("NOP ; stall=10", 100),
          .shape = {.grid = {blocks}, .block = {32}, .registers = 32, .dynamic_shared_bytes = 200000},
          .stream = stream};
}

// Writes to its neighbour at the start, and notes when its own mail comes.
struct Correspondent : Unit {
  static constexpr UnitId kCount = 40;
  static constexpr Cycle kLookahead = 10, kArrival = 95;

  using Unit::Unit;

  Cycle run(std::span<const Message> arrivals, Cycle end) override {
    if (fails) throw InputError("unit {} failed", id());
    if (end == kLookahead) send((id() + 1) % kCount, kArrival, {});
    for (const Message& message : arrivals) mail.emplace_back(message.source, message.time);
    return kNever;
  }

  bool fails = false;
  std::vector<std::pair<UnitId, Cycle>> mail;
};

struct Correspondence {
  explicit Correspondence(int thread_count)
      : threads(thread_count), engine(make_units(), Correspondent::kLookahead, threads) {}

  std::vector<Unit*> make_units() {
    std::vector<Unit*> listed(Correspondent::kCount);
    for (UnitId id = 0; id < Correspondent::kCount; ++id) listed[id] = &units.emplace_back(id);
    return listed;
  }

  std::deque<Correspondent> units;
  ThreadPool threads;
  Engine engine;
};

}  // namespace

TEST(Engine, SkipsToMailBetweenThreadsAndRestsOnlyOnceItHasArrived) {
  for (const int threads : {1, 3, 64}) {
    Correspondence all(threads);
    EXPECT_TRUE(all.engine.run_until(Correspondent::kLookahead));
    EXPECT_EQ(all.engine.next_time(), 90);
    EXPECT_FALSE(all.engine.rests_but_for(0));
    EXPECT_FALSE(all.engine.run_until(1000));
    EXPECT_TRUE(all.engine.rests_but_for(0));
    for (const Correspondent& unit : all.units) {
      const auto sender = static_cast<UnitId>((unit.id() + Correspondent::kCount - 1) % Correspondent::kCount);
      EXPECT_EQ(unit.mail, (std::vector{std::pair(sender, Correspondent::kArrival)}));
    }
  }
}

TEST(Engine, ReportsTheFirstListedUnitThatFailsOnAnyNumberOfThreads) {
  for (const int threads : {1, 3, 64}) {
    Correspondence all(threads);
    for (const int id : {17, 18, 39}) all.units[id].fails = true;
    EXPECT_EQ(input_error_of([&] { all.engine.run_until(1000); }), "unit 17 failed");
  }
}

TEST(Engine, GivesOneResultOnAnyNumberOfThreads) {
  const KernelTiming alone = run_busy_kernel(1, 0);
  EXPECT_GT(alone.counters[Counter::dram_write_sectors], 0);
  expect_same(alone, run_busy_kernel(2, 0));
  expect_same(alone, run_busy_kernel(7, 0));
}

TEST(Engine, GivesOneResultWhileTheClockMovesAndDramIdles) {
  const Settings settings = {"chip.tensor_clock_drop=0.45",
                             "chip.tensor_load_clock_drop=0.45",
                             "dram.channels=64",
                             "dram.bus_width=8192",
                             "dram.turnaround=30",
                             "l2.dirty_limit=1"};
  expect_same(run_busy_kernel(1, 0, settings), run_busy_kernel(2, 0, settings));
}

TEST(Engine, LooksAheadWithoutChangingACycle) { expect_same(run_busy_kernel(1, 0), run_busy_kernel(1, 1)); }

TEST(Engine, SamplesAddUpToTheTotals) {
  const KernelTiming timing = run_busy_kernel(1, 0);
  Counters sum;
  for (const CounterSample& sample : timing.samples) sum += sample.counters;
  EXPECT_GT(timing.samples.size(), 3);
  EXPECT_TRUE(sum == timing.counters);
}

TEST(BlockScheduler, ASecondWaveWaitsForTheFirstAndTheTurnaround) {
  const Settings settings = {"launch.link_latency=90", "sm.exit_latency=110"};
  const uint64_t one_wave = simulate(waves(4), settings).cycles;
  EXPECT_EQ(one_wave, 90 + 1 + 1000 + 1 + 110 + 90 + 3);
  EXPECT_EQ(simulate(waves(5), settings).cycles, 2 * (one_wave - 3));
}

TEST(BlockScheduler, RetiresBlocksAtALimitedRate) {
  const auto empty = [](uint32_t blocks) {
    return simulate({.shape = {.grid = {blocks}, .block = {32}, .registers = 8}}, {"launch.block_interval=50"}).cycles;
  };
  EXPECT_EQ(empty(400) - empty(300), 100 * 50);
}

TEST(BlockScheduler, AClusterStaysInsideAGpc) {
  TestKernel kernel = waves(6);
  kernel.shape.cluster = Dim3{3};
  const auto cycles = [&](const char* sizes) {
    return simulate(kernel, {"chip.sms=6", "chip.unclustered_sms=0", sizes}).cycles;
  };
  EXPECT_NEAR(cycles("chip.gpc_sms=[4,2]"), 2 * cycles("chip.gpc_sms=[3,3]"), 10);
}

TEST(BlockScheduler, LaunchesOverlapOnlyOnDifferentStreams) {
  const auto second_start = [](uint64_t stream) {
    const std::unique_ptr<TraceFile> first = trace_of(waves(2));
    const std::unique_ptr<TraceFile> second = trace_of(waves(2, stream));
    const TraceFile* const both[] = {first.get(), second.get()};
    return Simulator(test_gpu()).run_together(both)[1].start_cycle;
  };
  EXPECT_EQ(second_start(1), 0);
  EXPECT_EQ(second_start(0), simulate(waves(2)).cycles);
}

TEST(Policies, AnUnknownOneListsTheOthers) {
  EXPECT_THAT(input_error_of([] { Simulator(test_gpu({"sm.warp_scheduler=round_robbin"})); }),
              HasSubstr("did you mean 'round_robin'"));
}

TEST(Policies, TheWarpSchedulerDecidesWhoFinishesFirst) {
  // Warps 0, 4 and 8 share a sub-core. The last, which counts as the oldest, ends with a long sleep, which starts
  // sooner if it goes first.
  const TestKernel kernel = {
      .code = repeated("NOP ; stall=15", 2) + repeated("NOP ; yield", 300) + repeated("NOP ; stall=15", 100),
      .shape = {.block = {32 * 9}, .registers = 32},
      .skips = [](uint64_t, uint32_t warp, uint32_t index) { return warp != 8 && index >= 302; }};
  const auto cycles = [&](const std::string& policy) {
    return simulate(kernel, {"launch.warp_interval=0", "sm.warp_scheduler=" + policy}).cycles;
  };
  EXPECT_EQ(cycles("greedy_youngest") - cycles("greedy_oldest"), 600);
  EXPECT_EQ(cycles("round_robin") - cycles("greedy_oldest"), 301);
}

}  // namespace warpglass
