// The places where policy objects plug in, with those of test_policies.cpp.
#include <gmock/gmock.h>

#include "gpu/policy_catalogue.h"
#include "model/device.h"
#include "model/policy.h"
#include "test_program.h"

namespace warpglass {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint32_t kOwnBlocks = 32, kOwnWarps = 8, kOwnLines = 12;

// Warp w of block b reads lines whose number ends in the byte 8 b + w, each twice, and then writes the last.
TestKernel own_lines(std::optional<Dim3> cluster = {}) {
  return {repeated("LDG.E R0, [R2]", 2 * kOwnLines - 1) + "LDG.E R0, [R2] ; write=0\nSTG.E [R2], R0 ; wait=1",
          [](const Execution& at) {
            const uint64_t line = std::min(at.turn / 2, kOwnLines - 1) * 256 + kOwnWarps * at.block + at.warp;
            at.trace.add_strided_access(Space::global, kAllLanes, kData + line * kLineBytes, 4);
          },
          {.grid = {kOwnBlocks}, .block = {32 * kOwnWarps}, .cluster = cluster, .registers = 64}};
}

// One warp goes from line to line, and waits for each.
TestKernel walk(uint64_t step = kLineBytes) {
  return {repeated("LDG.E R0, [R0] ; write=0 wait=1", 100), accesses(Space::global, kData, 4, step)};
}

struct PolicyRun {
  // The caches and queues are small, so that requests wait in L1 and in L2.
  PolicyRun(const TestKernel& kernel, Settings settings, int threads = 1) {
    settings.insert(settings.begin(),
                    {"l2.partitions=2", "l2.size=0.125", "l2.fills_in_flight=8", "l1.size=32", "l1.carveouts=[8]",
                     "l1.reads_in_flight=16", "crossbar.gpc_sectors_in_flight=48"});
    const GpuConfig gpu = test_gpu(settings);
    timing = Simulator(gpu, threads).run(*trace_of(kernel), {.sample_interval_ns = 1000});
    for (size_t index = 0; const Declared& counter : policy_counters(gpu))
      counts[counter.name] = timing.counters.of_policy(index++);
  }

  Counters of_model() const {
    Counters counters = timing.counters;
    counters.of_policies.clear();
    return counters;
  }

  KernelTiming timing;
  std::map<std::string, uint64_t> counts;
};

void expect_alike(const std::string& object, const std::string& stateless) {
  const PolicyRun ours(own_lines(), {object}), theirs(own_lines(), {stateless});
  EXPECT_EQ(ours.timing.cycles, theirs.timing.cycles) << object;
  EXPECT_TRUE(ours.of_model() == theirs.of_model()) << object;
}

int pick_strictly_oldest(uint32_t ready_slots, int /*last_slot*/, std::span<const uint8_t> by_age) {
  return *std::ranges::find_if(by_age, [&](int slot) { return (ready_slots >> slot & 1) != 0; });
}

// Unlike greedy_oldest, it lets no block's warps take turns at a busy pipe.
const bool strictly_oldest =
    register_policy("strictly_oldest", WarpScheduler{.greedy = true, .pick = pick_strictly_oldest});

TEST(Policies, AnObjectThatDecidesAsAStatelessPolicyGivesItsResults) {
  expect_alike("l1.replacement=by_last_use", "l1.replacement=lru");
  expect_alike("l2.replacement=by_last_use", "l2.replacement=lru");
  expect_alike("l2.hash=in_turn", "l2.hash=modulo");
  expect_alike("dram.scheduler=first_come", "dram.scheduler=in_order");
  expect_alike("sm.warp_scheduler=oldest", "sm.warp_scheduler=strictly_oldest");
  const PolicyRun both(own_lines(), {"l1.replacement=by_last_use", "l2.replacement=by_last_use"});
  EXPECT_GT(both.counts.at("l1.by_last_use.victims"), 0);
  EXPECT_GT(both.counts.at("l2.by_last_use.victims"), 0);
}

TEST(Policies, AnObserverChangesNothingAndLearnsWhoseEachRequestIs) {
  expect_alike("chip.observer=witness", "chip.observer=none");
  const PolicyRun run(own_lines(), {"chip.observer=witness"});
  const auto count = [&](const std::string& name) { return run.counts.at("chip.witness." + name); };
  const Counters& model = run.timing.counters;
  constexpr uint64_t kWarps = uint64_t{kOwnBlocks} * kOwnWarps;
  EXPECT_EQ(count("instructions"), run.timing.warp_instructions);
  EXPECT_EQ(count("loads"), kWarps * 2 * kOwnLines);
  EXPECT_EQ(count("in_l1"), kWarps * (2 * kOwnLines + 1));
  EXPECT_EQ(count("l1_hits") * 4, model[Counter::l1_load_hits] + model[Counter::l1_store_hits]);
  EXPECT_EQ(count("in_l2") * 4, model[Counter::l2_read_sectors] + model[Counter::l2_write_sectors]);
  EXPECT_EQ(count("remote") * 4, model[Counter::l2_far_sectors]);
  EXPECT_EQ(count("in_dram") * 4, model[Counter::dram_read_sectors]);
  EXPECT_GT(count("remote"), 0);
  EXPECT_EQ(count("strangers"), 0);
}

TEST(Policies, ALoadThatBypassesACacheLeavesNothingThere) {
  const auto reads = [](const Settings& settings) {
    const Counters counters = PolicyRun(walk(0), settings).timing.counters;
    return std::pair(counters[Counter::l2_read_sectors] / 4, counters[Counter::dram_read_sectors] / 4);
  };
  Settings settings = {"l1.replacement=by_last_use", "l2.replacement=by_last_use"};
  EXPECT_THAT(reads(settings), testing::Pair(1, 1));
  settings.emplace_back("l1.by_last_use.keeps_nothing=true");
  EXPECT_THAT(reads(settings), testing::Pair(100, 1));
  settings.emplace_back("l2.by_last_use.keeps_nothing=true");
  EXPECT_THAT(reads(settings), testing::Pair(100, 100));
}

TEST(Policies, PrefetchesShortenAWalkAndAreCounted) {
  const KernelTiming without = PolicyRun(walk(), {}).timing;
  const KernelTiming in_l1 = PolicyRun(walk(), {"l1.prefetcher=next_lines"}).timing;
  const KernelTiming in_l2 = PolicyRun(walk(), {"l2.prefetcher=next_lines", "l2.partitions=1"}).timing;
  EXPECT_LT(3 * in_l1.cycles, without.cycles);
  EXPECT_LT(1.5 * in_l2.cycles, without.cycles);
  EXPECT_EQ(in_l1.counters[Counter::l1_prefetches], 103);
  EXPECT_EQ(in_l1.counters[Counter::l1_useful_prefetches], 99);
  EXPECT_EQ(in_l2.counters[Counter::l2_prefetches], 103);
  EXPECT_EQ(in_l2.counters[Counter::l2_useful_prefetches], 99);
  const Counters wasted = PolicyRun(walk(8 * kLineBytes), {"l1.prefetcher=next_lines"}).timing.counters;
  EXPECT_EQ(wasted[Counter::l1_useful_prefetches], 0);
  EXPECT_EQ(wasted[Counter::dram_read_sectors], 5 * 100 * 4);
  const Counters wasted_in_l2 = PolicyRun(walk(8 * kLineBytes), {"l2.prefetcher=next_lines"}).timing.counters;
  EXPECT_GE(wasted_in_l2[Counter::l2_prefetches], 4 * 100);
  EXPECT_EQ(wasted_in_l2[Counter::l2_useful_prefetches], 0);
}

TEST(Policies, EveryClusterRunsOnceInTheOrderOfAPlacement) {
  for (const uint32_t blocks : {1U, 2U}) {
    const PolicyRun run(own_lines(Dim3{blocks}),
                        {"launch.block_placement=backwards", "sm.warp_scheduler=oldest", "chip.observer=witness"});
    EXPECT_EQ(run.counts.at("launch.backwards.ended"), kOwnBlocks / blocks);
    EXPECT_EQ(run.counts.at("sm.oldest.started"), kOwnBlocks * kOwnWarps);
    EXPECT_EQ(run.counts.at("sm.oldest.ended"), kOwnBlocks * kOwnWarps);
    EXPECT_GE(run.timing.counters[Counter::dram_read_sectors], 4 * kOwnBlocks * kOwnWarps * kOwnLines);
    EXPECT_EQ(run.counts.at("chip.witness.strangers"), 0);
  }
}

TEST(Policies, AGovernorSlowsTheSmsAndNotMemory) {
  const TestKernel arithmetic = {repeated("NOP ; stall=10", 5000)};
  const auto slowdown = [](const TestKernel& kernel) {
    return PolicyRun(kernel, {"chip.governor=fixed"}).timing.nanoseconds / PolicyRun(kernel, {}).timing.nanoseconds;
  };
  EXPECT_NEAR(slowdown(arithmetic), 2, 0.03);
  EXPECT_LT(slowdown(walk()), 1.5);
  const PolicyRun run(arithmetic, {"chip.governor=fixed"});
  EXPECT_NEAR(run.timing.clock_scale, 0.5, 0.02);
  EXPECT_GT(run.counts.at("chip.fixed.loaded_turns"), 0.9 * run.counts.at("chip.fixed.turns"));
}

TEST(Policies, AGovernorThatKeepsTheClockChangesNoTime) {
  const auto time_under = [](const std::string& governor) {
    const TestKernel kernel = {repeated("HMMA.16816.F32 R8, R4, R6, R8 ; stall=15", 500)};
    return PolicyRun(kernel, {"chip.tensor_clock_drop=0.1", "l2.far_latency=50", "chip.fixed.mhz=1000", governor})
        .timing.nanoseconds;
  };
  EXPECT_EQ(time_under("chip.governor=fixed"), time_under("chip.governor=power_limit"));
}

TEST(Policies, UnderAnObjectTooALargeCopyDoesNotEmptyL2) {
  const auto reads_after_copy = [](const std::string& replacement) {
    TestProgram program;
    program.launch(streamer(false, kData, 4, 16));
    program.transfer({.source = pinned(), .destination = on_device(kData + (1 << 24)), .row_bytes = 1 << 22},
                     {.after = {{0}}});
    program.launch(streamer(false, kData, 4, 16), {.after = {{1}}});
    return program.run({replacement}).back().counters[Counter::dram_read_sectors];
  };
  EXPECT_EQ(reads_after_copy("l2.replacement=by_last_use"), 0);
}

TEST(Policies, AllTogetherGiveTheSameOnAnyNumberOfThreads) {
  const Settings all = {"chip.sms=12",
                        "chip.governor=fixed",
                        "chip.observer=witness",
                        "launch.block_placement=backwards",
                        "sm.warp_scheduler=oldest",
                        "l1.replacement=by_last_use",
                        "l1.prefetcher=next_lines",
                        "l2.replacement=by_last_use",
                        "l2.prefetcher=next_lines",
                        "l2.hash=in_turn",
                        "dram.scheduler=first_come",
                        "dram.page_policy=closed"};
  const PolicyRun one(own_lines(), all), four(own_lines(), all, 4);
  EXPECT_EQ(one.timing.nanoseconds, four.timing.nanoseconds);
  EXPECT_TRUE(one.timing.counters == four.timing.counters);
  EXPECT_TRUE(one.timing.samples == four.timing.samples);
}

TEST(Policies, ACopyOfL2HasThePoliciesState) {
  const GpuConfig gpu = test_gpu({"l2.size=0.125", "l2.replacement=by_last_use"});
  const std::unique_ptr<TraceFile> trace = trace_of(own_lines());
  const auto time_on = [&](TimedDevice& device) {
    device.restart({});
    const NodeId node = device.submit({.trace = trace.get()});
    device.run_to_end();
    return device.close(node);
  };
  TimedDevice original(gpu), other(gpu);
  time_on(original);
  other.take_caches(WarmState(original.caches()));
  EXPECT_TRUE(time_on(other).counters == time_on(original).counters);
}

TEST(Policies, ABadAnswerNamesThePolicy) {
  const std::array<std::string, 3> cases[] = {
      {"sm.warp_scheduler=oldest", "sm.oldest.fault=1", "picked position"},
      {"sm.warp_scheduler=oldest", "sm.oldest.fault=2", "has picked no ready warp"},
      {"sm.warp_scheduler=oldest", "sm.oldest.fault=3", "threw: out of ideas"},
      {"launch.block_placement=backwards", "launch.backwards.fault=1", "placed cluster 0 twice"},
      {"launch.block_placement=backwards", "launch.backwards.fault=2", "chose SM 4"},
      {"launch.block_placement=backwards", "launch.backwards.fault=3", "waits for a block to end"},
      {"l1.replacement=by_last_use", "l1.by_last_use.fault=1", "chose way 4 of a set that has 4"},
      {"l2.replacement=by_last_use", "l2.by_last_use.fault=1", "chose way 16"},
      {"l2.prefetcher=next_lines", "l2.next_lines.fault=1", "asked for the sectors 0xff"},
      {"l2.hash=in_turn", "l2.in_turn.fault=1", "chose target 2 of 2"},
      {"dram.scheduler=first_come", "dram.first_come.fault=1", "picked position"},
      {"chip.governor=fixed", "chip.fixed.mhz=1", "chose 1 MHz"}};
  for (const auto& [choice, fault, deed] : cases) {
    const Settings settings = {choice, fault};
    EXPECT_THAT([&] { PolicyRun(own_lines(), settings, 2); },
                ThrowsMessage<PolicyError>(HasSubstr(fmt::format("the policy {} {}", choice, deed))));
  }
}

}  // namespace
}  // namespace warpglass
