// What must hold for real launches on any valid GPU.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "accelsim/native/export.h"
#include "accelsim/native/import.h"
#include "base/error.h"
#include "base/text.h"
#include "fuzz_target.h"
#include "gpu/gpu_file.h"
#include "model/simulator.h"
#include "short_run.h"

namespace warpglass::fuzz {
namespace {

constexpr int kGpusForEachLaunch = 4;

std::string random_value(const Parameter& parameter, std::mt19937& random) {
  static const std::map<std::string, std::vector<std::string>> kPolicies = {
      {"sm.warp_scheduler", {"greedy_oldest", "round_robin"}},
      {"l1.replacement", {"fifo"}},
      {"l2.replacement", {"fifo"}},
      {"l2.hash", {"modulo"}},
      {"dram.scheduler", {"in_order"}}};
  if (const auto found = kPolicies.find(parameter.key()); found != kPolicies.end())
    return found->second[random() % found->second.size()];
  if (parameter.text() == "true" || parameter.text() == "false") return random() % 2 == 0 ? "true" : "false";
  const std::optional<double> value = parse_real(parameter.text());
  if (!value) return parameter.text();
  if (random() % 4 == 0) return std::to_string(random() % 4);
  return fmt::format("{}", std::ceil(std::ldexp(*value, static_cast<int>(random() % 7) - 3)));
}

GpuConfig random_gpu(std::mt19937& random, const LaunchShape& must_fit) {
  GpuConfig gpu = load_gpu("h100", {"chip.sms=8", "chip.gpcs=2", "chip.unclustered_sms=0", "l2.size=0.25",
                                    "l2.slices=8", "dram.channels=4"});
  for (Parameter* const parameter : gpu.parameters()) {
    if (random() % 2 == 0) continue;
    const std::string before = parameter->text();
    try {
      parameter->set(random_value(*parameter, random));
      gpu.validate();
      if (compute_occupancy(gpu, must_fit).resident_clusters < must_fit.clusters()) parameter->set(before);
    } catch (const InputError&) {
      parameter->set(before);
    }
  }
  return gpu;
}

// Each sector that an SM asks for is served by L1, by the coalescer or by L2.
std::vector<uint64_t> requests_served(const Counters& counters) {
  return {counters[Counter::instructions],
          counters[Counter::l1_load_hits] + counters[Counter::merged_sectors] + counters[Counter::l2_read_sectors],
          counters[Counter::l2_write_sectors], counters[Counter::l2_atomic_sectors]};
}

TEST(AnyGpu, FinishesLosesNoRequestAndGivesOneResultOnAnyThreads) {
  std::mt19937 random(1);
  for (Snapshot& launch : small_launches()) {
    const TraceFile trace(emulate_briefly(launch));
    const KernelTiming on_h100 = Simulator(load_gpu("h100")).run(trace);
    for (int round = 0; round < kGpusForEachLaunch; ++round) {
      const GpuConfig gpu = random_gpu(random, launch.header.shape);
      SCOPED_TRACE(fmt::format("{} on GPU {}", launch.header.kernel, round));
      const KernelTiming alone = Simulator(gpu).run(trace);
      EXPECT_EQ(requests_served(alone.counters), requests_served(on_h100.counters));
      if (round != 0) continue;
      const KernelTiming shared = Simulator(gpu, 2 + random() % 3).run(trace);
      EXPECT_EQ(shared.cycles, alone.cycles);
      EXPECT_TRUE(shared.counters == alone.counters);
    }
  }
}

TEST(RoundTrip, OfAnyGpuThroughItsFile) {
  std::mt19937 random(2);
  for (int round = 0; round < 20; ++round) {
    const std::string text = to_yaml(random_gpu(random, {.registers = 32}));
    EXPECT_EQ(to_yaml(load_gpu(scratch_file("gpu.yaml", text))), text);
  }
}

TEST(RoundTrip, OfALaunchThroughASnapshot) {
  for (const Snapshot& launch : small_launches()) {
    write_snapshot(scratch_folder() / "copy", launch);
    const Snapshot copy = read_snapshot(scratch_folder() / "copy");
    ASSERT_EQ(describe_launch(copy) + copy.listing, describe_launch(launch) + launch.listing);
    for (size_t i = 0; i < copy.regions.size(); ++i)
      EXPECT_TRUE(copy.regions[i].content.view() == launch.regions[i].content.view());
  }
}

TEST(RoundTrip, OfATraceThroughAccelSimsFormats) {
  for (Snapshot& launch : small_launches()) {
    const Path native = emulate_briefly(launch);
    const auto requests_in = [](const Path& trace) {
      return requests_served(Simulator(load_gpu("h100")).run(TraceFile(trace)).counters);
    };
    for (const char* name : {"kernel-1.traceg", "kernel-1.tracez"}) {
      accelsim::import_kernel(accelsim::export_kernel(native, 1, scratch_folder() / name), scratch_folder() / "back");
      EXPECT_EQ(requests_in(scratch_folder() / "back"), requests_in(native)) << launch.header.kernel << ' ' << name;
    }
  }
}

}  // namespace
}  // namespace warpglass::fuzz
