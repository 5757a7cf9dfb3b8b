#include "run/trace_cache.h"

#include <gmock/gmock.h>

#include "base/cache_folder.h"
#include "base/write_error.h"
#include "gpu/gpu_file.h"
#include "launch/capture_file.h"
#include "launch/memory_stream.h"
#include "support/errors.h"
#include "test_program.h"
#include "trace/description.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

class Caching : public testing::Test {
 protected:
  Caching() {
    setenv("WARPGLASS_CACHE_DIR", root.path().c_str(), 1);
    create_folder(folder);
  }
  ~Caching() override { unsetenv("WARPGLASS_CACHE_DIR"); }

  // Later ones count as used later.
  Path put(int number, uint64_t bytes) const {
    Path file = folder / fmt::format("{:016x}.wgtrace", number);
    write_file(file, std::string(bytes, 0));
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::minutes(100 - number));
    return file;
  }

  const TemporaryFolder root;
  const Path folder = root.path() / "traces";
};

TEST_F(Caching, TheFolderIsListedOnlyWhenItsTallyPassesTheLimit) {
  count_cached_file(put(1, 100), 100, 1000);
  const Path uncounted = put(0, 5000);
  count_cached_file(put(2, 800), 800, 1000);
  EXPECT_TRUE(fs::exists(uncounted));
  const Path newest = put(3, 200);
  count_cached_file(newest, 200, 1000);
  EXPECT_THAT(std::vector<Path>(fs::directory_iterator(folder), {}), testing::ElementsAre(newest));
}

TEST_F(Caching, AFullDiskOnlyTurnsTheCacheOff) {
  int refusals = 0;
  const LaunchInput input = {.provide_trace =
                                 [&](const Path& file) {
                                   if (file.parent_path() == folder) throw WriteError(file, (++refusals, ENOSPC));
                                   write_trace(sleeper(10), file);
                                   return file;
                                 },
                             .fingerprint = [] { return "one"; }};
  const TraceCache cache;
  for (int turn = 0; turn < 2; ++turn) EXPECT_NE(cache.trace_of(input, program_gpu(), 1, nullptr), nullptr);
  EXPECT_TRUE(cache.is_full());
  EXPECT_EQ(refusals, 1);
}

// Some follow pointers or copy what they load, and some meet through atomics.
TEST_F(Caching, ACaptureThatIsReadOnDemandGivesTheTraceOfItsSnapshot) {
  const GpuConfig gpu = load_gpu("h100");
  const auto bytes_of_trace = [&](const Path& input, int threads) {
    const std::unique_ptr<TraceFile> trace = TraceCache().trace_of(find_inputs(input).at(0), gpu, threads, nullptr);
    const Path file = *fs::directory_iterator(folder);
    const TraceInfo reread = TraceFile(file).info();
    EXPECT_EQ(describe_trace(trace->info(), trace->info().warp_instructions),
              describe_trace(reread, reread.warp_instructions));
    std::string bytes = read_file(file);
    fs::remove(file);
    return bytes;
  };
  for (const char* name : {"chase_dram", "histogram", "look_back_scan", "spinlock", "tma_rank2"}) {
    const Path launch = Path("tests/data/launches") / name;
    const Snapshot snapshot = read_snapshot(launch);
    CaptureWriter(root.path() / name, "a GPU").add({1, "exact"}, snapshot, GpuResult(snapshot.regions.size()));
    const std::string whole = bytes_of_trace(launch, 1);
    for (const int threads : {1, 3}) EXPECT_TRUE(bytes_of_trace(root.path() / name, threads) == whole) << name;
  }
}

// The first needs none of its memory but the sample of its operands, and the second follows pointers.
TEST_F(Caching, ASnapshotThatIsStreamedGivesTheTraceOfOneThatIsReadWhole) {
  for (const char* name : {"saxpy_small", "chase_dram"}) {
    LaunchInput input = find_inputs(Path("tests/data/launches") / name).at(0);
    const auto bytes_of_trace = [&] {
      TraceCache().trace_of(input, load_gpu("h100"), 2, nullptr);
      const Path file = *fs::directory_iterator(folder);
      std::string bytes = read_file(file);
      fs::remove(file);
      return bytes;
    };
    ASSERT_TRUE(input.snapshot_folder());
    const std::string streamed = bytes_of_trace();
    input.load_snapshot = [load = input.load_snapshot] { return load(); };
    ASSERT_FALSE(input.snapshot_folder());
    EXPECT_TRUE(bytes_of_trace() == streamed) << name;
  }
}

TEST_F(Caching, DamageInMemoryThatASnapshotsTraceDoesNotNeedIsStillFound) {
  const Path launch = root.path() / "launch";
  write_snapshot(launch, read_snapshot("tests/data/launches/saxpy_small"));
  const std::string memory = read_zstd_file(launch / "before.bin.zst");
  const auto error_with = [&](const std::string& packed) {
    write_file(launch / "before.bin.zst", packed);
    return input_error_of([&] { TraceCache().trace_of(find_inputs(launch).at(0), load_gpu("h100"), 1, nullptr); });
  };
  std::string wrong_checksum = zstd_compress(memory);
  wrong_checksum.back() ^= 1;
  EXPECT_THAT(error_with(wrong_checksum), testing::HasSubstr("before.bin.zst is corrupt"));
  EXPECT_THAT(error_with(zstd_compress(memory.substr(1))), testing::HasSubstr("holds fewer bytes"));
  EXPECT_THAT(error_with(zstd_compress(memory + "x")), testing::HasSubstr("holds more bytes"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Caching, AMemoryStreamGoesBackAsWellAsForwardAndRepeatsItsFailure) {
  write_file(root.path() / "stream", zstd_compress(std::string(100000, 'a') + "bcd"));
  MemoryStream stream(root.path() / "stream");
  for (const auto& [position, expected] : {std::pair(100001, "cd"), {99999, "ab"}, {100000, "bc"}}) {
    std::string read(2, 0);
    stream.read(position, read);
    EXPECT_EQ(read, expected);
  }
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_THAT(input_error_of([&] { stream.finish(100002); }), testing::HasSubstr("holds more bytes"));
}

TEST_F(Caching, ACallerMayReplaceTheLoaderOfACapturedLaunch) {
  const Snapshot snapshot = read_snapshot("tests/data/launches/saxpy_small");
  CaptureWriter(root.path() / "capture", "a GPU").add({1, "exact"}, snapshot, GpuResult(snapshot.regions.size()));
  LaunchInput input = find_inputs(root.path() / "capture").at(0);
  EXPECT_TRUE(input.reads_on_demand());
  input.load_snapshot = [load = input.load_snapshot] {
    Snapshot changed = load();
    changed.header.shape.grid = {3, 1, 1};
    return changed;
  };
  EXPECT_EQ(TraceCache().trace_of(input, load_gpu("h100"), 1, nullptr)->info().header.shape.grid.count(), 3);
}

}  // namespace
}  // namespace warpglass
