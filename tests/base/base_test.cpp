#include "base/json.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/zstd.h"
#include "support/errors.h"

namespace warpglass {

TEST(Text, ReadsAsEditorsSaveIt) {
  EXPECT_EQ(clean_text("\xef\xbb\xbf"
                       "a\r\nb\rc\n"),
            "a\nb\nc\n");
  EXPECT_EQ(clean_text(std::string("\xff\xfe"
                                   "a\0\xe9\0\r\0\n\0",
                                   10)),
            "a\xc3\xa9\n");
}

TEST(Text, ANumberMustBeTheWholeText) {
  EXPECT_EQ(parse_integer("-0x10"), -16);
  EXPECT_EQ(parse_integer("12 cycles"), std::nullopt);
  EXPECT_EQ(parse_real("nan"), std::nullopt);
}

TEST(Text, SuggestsOnlyNearNames) {
  EXPECT_EQ(suggestion("l2.sise", {"l1.size", "l2.size"}), "; did you mean 'l2.size'?");
  EXPECT_EQ(suggestion("banana", {"l1.size", "l2.size"}), "");
}

TEST(Progress, ShowsTheTimeLeft) {
  EXPECT_THAT(progress_line("launch", 0.25, 30), testing::EndsWith("[#####               ]  25%  1:30 left"));
}

TEST(Files, AnAbandonedWriteLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  write_file(folder.path() / "results", "old");
  AtomicFile(folder.path() / "results").write("new");
  EXPECT_EQ(read_file(folder.path() / "results"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THAT(input_error_of([] { write_file("/dev/full", "x"); }), HasSubstr("No space left"));
}

TEST(Zstd, ReadsSeveralFramesAndNoticesACut) {
  const TemporaryFolder folder;
  const std::string frames = zstd_compress("first ") + zstd_compress(std::string(100000, 'x'));
  write_file(folder.path() / "whole", frames);
  write_file(folder.path() / "cut", frames.substr(0, frames.size() - 2));
  EXPECT_EQ(read_zstd_file(folder.path() / "whole"), "first " + std::string(100000, 'x'));
  EXPECT_THAT(input_error_of([&] { read_zstd_file(folder.path() / "cut"); }), HasSubstr("cut short"));
}

TEST(Json, DeepNestingIsRefused) {
  EXPECT_THAT(input_error_of([] { parse_json(std::string(100000, '['), "file"); }),
              HasSubstr("nested more than 64 deep"));
  const std::string closers = '"' + std::string(100, ']') + '"';
  EXPECT_THAT(input_error_of([&] { parse_json("[" + closers + "," + std::string(100, '['), "file"); }),
              HasSubstr("nested"));
  EXPECT_EQ(parse_json(R"("\")" + std::string(100, '[') + '"', "file").get<std::string>().size(), 101);
}

TEST(ThreadPool, RunsEachIndexOnceInEveryLoop) {
  ThreadPool pool(7);
  std::vector<int> visits(100);
  for (int loop = 0; loop < 200; ++loop) pool.for_each(visits.size(), [&](size_t index, int) { ++visits[index]; });
  EXPECT_THAT(visits, testing::Each(200));
}

TEST(ThreadPool, RethrowsTheLowestIndexsError) {
  ThreadPool pool(3);
  const auto fail_from_five = [](size_t index, int) {
    if (index >= 5) throw KernelError("{}", index);
  };
  EXPECT_EQ(kernel_error_of([&] { pool.for_each(50, fail_from_five); }), "5");
}

TEST(LaunchShape, NumbersTheBlocksOfAClusterWithXFastest) {
  const LaunchShape shape = {.grid = {4, 6}, .cluster = Dim3{2, 3}};
  EXPECT_EQ(shape.block_index(3, 3), shape.grid.index_of({3, 4, 0}));
}

}  // namespace warpglass
