// Launches captured on an H100. WARPGLASS_TEST_SNAPSHOTS names another folder to search for them.
#include <gtest/gtest.h>

#include <algorithm>

#include "emu/bind/lanes.h"
#include "emu/comparison.h"
#include "gpu/gpu_file.h"

namespace warpglass {
namespace {

std::vector<Path> find_test_snapshots() {
  const char* const chosen = std::getenv("WARPGLASS_TEST_SNAPSHOTS");
  std::vector<Path> folders;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(chosen != nullptr ? chosen : "tests/data/launches")) {
    if (entry.path().filename() == "launch.json") folders.push_back(entry.path().parent_path());
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

class RealLaunch : public testing::TestWithParam<Path> {
 protected:
  // Gives the trace.
  std::string run_and_compare(EmulationOptions options) {
    Snapshot snapshot = before_;
    options.trace_path = folder_.path() / "trace";
    emulate(snapshot, gpu_, options);
    if (options.needs_output && expected_) {
      const Comparison comparison = compare_with_gpu(before_, snapshot, *expected_, gpu_);
      EXPECT_LE(comparison.verdict, Verdict::close) << comparison.detail;
    }
    return read_file(*options.trace_path);
  }

 private:
  const GpuConfig gpu_ = load_gpu("h100");
  const Snapshot before_ = read_snapshot(GetParam());
  const std::optional<GpuResult> expected_ = read_gpu_result(GetParam(), before_);
  const TemporaryFolder folder_;
};

TEST_P(RealLaunch, GivesTheGpusOutputAndOneTraceWhateverTheThreadsVectorsAndSkipping) {
  const std::string trace = run_and_compare({.threads = 7});
  for (const int threads : {1, 2, 7})
    EXPECT_TRUE(run_and_compare({.threads = threads, .needs_output = false}) == trace) << threads << " threads";
  const bool had_avx2 = std::exchange(emu::use_avx2, false);
  EXPECT_TRUE(run_and_compare({.needs_output = false}) == trace) << "portable code";
  emu::use_avx2 = had_avx2;
}

TEST_P(RealLaunch, GivesTheGpusOutputUnderTheShakenSchedule) {
  run_and_compare({.threads = 2, .schedule = Schedule::shaken});
}

INSTANTIATE_TEST_SUITE_P(Snapshots, RealLaunch, testing::ValuesIn(find_test_snapshots()), [](const auto& test) {
  std::string name = test.param.parent_path().filename() / test.param.filename();
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

}  // namespace
}  // namespace warpglass
