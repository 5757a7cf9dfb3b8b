#include <gmock/gmock.h>

#include "base/json.h"
#include "gpu/gpu_file.h"
#include "report/json_report.h"
#include "run/run_journal.h"
#include "test_program.h"
#include "workload/streams.h"

namespace warpglass {
namespace {

Json without_wall_times(const RunResult& run) {
  Json json = Json::parse(results_json(run));
  json.erase("wall_times");
  return json;
}

// Interrupts the run after each launch in turn. Returns how many traces each resumed run had to make.
std::vector<size_t> expect_every_resumption_to_agree(RunInput input, const GpuConfig& gpu, RunOptions options) {
  const Json unbroken = without_wall_times(simulate_workload(input, gpu, options));
  RunJournal journal(std::chrono::milliseconds(0));
  std::vector<std::string> states;
  options.journal = &journal;
  options.on_result = [&](const KernelResult&) { states.push_back(journal.progress().value().state); };
  if (options.reuse) {
    options.on_result = nullptr;  // it would be called only at the end
    options.checkpoint = [&] {
      if (const auto progress = journal.progress()) states.push_back(progress->state);
    };
  }
  EXPECT_EQ(without_wall_times(simulate_workload(input, gpu, options)), unbroken);

  EXPECT_FALSE(states.empty());
  options.on_result = nullptr;
  options.checkpoint = nullptr;
  std::vector<size_t> made;
  std::mutex mutex;
  for (LaunchInput& launch : input.launches) {
    if (!launch.provide_trace) continue;
    launch.provide_trace = [&, provide = launch.provide_trace](const Path& scratch) {
      const std::lock_guard lock(mutex);
      return ++made.back(), provide(scratch);
    };
  }
  for (const std::string& state : states) {
    RunJournal resumed;
    resumed.resume_from(state, gpu);
    options.journal = &resumed;
    options.threads = 1 + made.size() % 2;
    made.push_back(0);
    EXPECT_EQ(Json::diff(without_wall_times(simulate_workload(input, gpu, options)), unbroken), Json::array())
        << "after launch " << made.size() - 1;
  }
  return made;
}

class Resuming : public testing::Test {
 protected:
  // After the node before, unless it names others.
  void add(const TestKernel& kernel, Node node = {}) {
    const Path path = folder_.path() / std::to_string(input.launches.size());
    write_trace(kernel, path);
    node.launch = input.launches.size();
    input.launches.push_back(find_inputs(path)[0]);
    add(std::move(node));
  }

  void add(Node node) {
    std::vector<Node>& nodes = input.workload.nodes;
    if (node.after.empty() && !nodes.empty()) node.after = {{nodes.size() - 1}};
    nodes.push_back(std::move(node));
  }

  RunInput input;

 private:
  TemporaryFolder folder_;
};

TEST_F(Resuming, FinishedLaunchesAreNotSimulatedAgain) {
  for (int turn = 1; turn <= 4; ++turn) add(streamer(turn % 2 == 1, kData, 4, 10 * turn));
  // The state is from before the launch that has just ended.
  EXPECT_THAT(expect_every_resumption_to_agree(input, program_gpu(), {}), testing::ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(expect_every_resumption_to_agree(input, program_gpu(), {.cold = true}), testing::ElementsAre(3, 2, 1, 0));
}

TEST_F(Resuming, CopiesBranchesContextsAndFailuresGoOn) {
  TestKernel in_context = streamer(true, kData, 4, 30);
  in_context.sms = 2;
  add(in_context, {.context = 1});
  add({.kind = NodeKind::copy, .transfers = {{pinned(), on_device(kData), 1 << 16}}});
  add(streamer(false, kData, 8, 20), {.replay = 1});
  add(streamer(true, kData + (1 << 20), 8, 400), {.after = {{2, EdgeKind::graph}}, .replay = 1});
  add(sleeper(900), {.after = {{2, EdgeKind::graph}}, .replay = 1});
  add({.kind = NodeKind::memset, .after = {{3}, {4}}, .transfers = {{std::nullopt, on_device(kData), 1 << 18}}});
  add({.code = "BAR.SYNC 0x0", .events = [](const Execution& at) { at.trace.add(BarrierArrival{.threads = 64}); }});
  add({.code = "PREEXIT\n" + sleeper(2000).code});
  add({.code = "ACQBULK"}, {.after = {{7, EdgeKind::programmatic}}});
  add(in_context, {.context = 2});
  add(in_context, {.context = 1});
  expect_every_resumption_to_agree(input, program_gpu({"l2.partitions=2", "fetch.perfect=false"}), {});
}

TEST_F(Resuming, ReusedLaunchesGoOn) {
  for (int turn = 0; turn < 40; ++turn) add(streamer(turn % 2 == 0, kData + (turn / 2 << 16), 1, turn == 39 ? 20 : 8));
  ASSERT_TRUE(simulate_workload(input, program_gpu(), {.reuse = true}).kernels[28].reused_from);
  expect_every_resumption_to_agree(input, program_gpu(), {.reuse = true});
  expect_every_resumption_to_agree(input, program_gpu(), {.cold = true, .reuse = true});
}

TEST(ResumingRealLaunches, GivesTheSameResultsInDetail) {
  const char* const chosen = std::getenv("WARPGLASS_TEST_WORKLOAD");
  RunInput input = find_workload(chosen != nullptr ? chosen : "tests/data/stored/capture-2");
  for (const char* name : {"tma", "lock", "tma"}) {
    append(input.workload, launches_on_one_stream(1), input.launches.size());
    input.launches.push_back(find_inputs(fmt::format("tests/data/stored/trace-1-{}.wgtrace", name))[0]);
  }
  expect_every_resumption_to_agree(input, load_gpu("h100"),
                                   {.simulation = {.sample_interval_ns = 500, .observe = ObserveOptions{}}});
}

}  // namespace
}  // namespace warpglass
