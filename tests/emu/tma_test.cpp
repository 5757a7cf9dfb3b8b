#include "emu/tensor/tensor_map.h"
#include "small_launch.h"

namespace warpglass {
namespace {

using testing::ElementsAre;

constexpr size_t kMapWord = 0x4000;
constexpr size_t kDumpWord = 0x2000;

// Of a tensor of 32-bit elements at kBase, dense in memory.
struct MapRecipe {
  std::vector<uint32_t> sizes;
  std::vector<uint32_t> box;
  uint32_t swizzle = 0;
  uint32_t flags = 2 << 7;
  uint32_t steps = 0;

  emu::TensorMap::Words words() const {
    emu::TensorMap::Words map = {SmallLaunch::kBase, 0,
                                 static_cast<uint32_t>(sizes.size() - 1) << 4 | swizzle << 13 | flags};
    map[13] = steps | (box[0] - 1) << 24;
    uint32_t stride = 4;
    for (size_t dimension = 0; dimension < sizes.size(); ++dimension) {
      if (dimension > 0) map[2 + dimension] = stride / 16;
      if (dimension > 0 && dimension < box.size()) map[14] |= (box[dimension] - 1) << 8 * (dimension - 1);
      map[8 + dimension] = sizes[dimension] - 1;
      stride *= sizes[dimension];
    }
    return map;
  }
};

// The element at the start of each row of a box, or -1 if it is out of bounds.
std::vector<int64_t> row_starts(const emu::Box& box) {
  std::vector<int64_t> starts(box.rows, -1);
  for (const emu::Strip& strip : box.strips) {
    for (uint32_t row = 0; row < strip.rows.rows; ++row)
      starts.at(strip.box_offset / box.pitch + row) =
          (strip.rows.first + row * strip.rows.stride - SmallLaunch::kBase) / 4;
  }
  return starts;
}

TEST(TensorMap, ATileStepsOverRowsAndLeavesOutThoseBeyondTheTensor) {
  emu::Box box;
  emu::TensorMap(MapRecipe{{4, 5, 3}, {4, 7, 2}, 0, 2 << 7, 1 << 3}.words()).cut_tile({0, -1, 2}, box);
  EXPECT_THAT(row_starts(box), ElementsAre(-1, 44, 52, -1, -1, -1, -1, -1));
}

TEST(TensorMap, ATileOfRankFiveCountsLikeAnOdometer) {
  emu::Box box;
  emu::TensorMap(MapRecipe{{4, 2, 2, 2, 2}, {4, 1, 2, 1, 2}}.words()).cut_tile({0, 1, 0, 1, 0}, box);
  EXPECT_THAT(row_starts(box), ElementsAre(20, 28, 52, 60));
}

TEST(TensorMap, Im2colWalksThePaddedImageAndOnIntoTheNext) {
  emu::TensorMap::Words words = MapRecipe{{4, 3, 2, 2}, {4}, 0, 2 << 7 | 1}.words();
  words[14] = 0xffffffff;  // both corners at -1: a 3 by 3 filter with a padding of one
  words[15] = 7;
  emu::Box box;
  emu::TensorMap(words).cut_im2col({0, 0, -1, 0}, 0x0100, box);
  EXPECT_THAT(row_starts(box), ElementsAre(0, 4, -1, 12, 16, -1, 24, 28));
}

// Runs `code` with word i of memory holding i, a barrier at 0x400 and the map's address in UR6; then copies the 1 KiB
// at 0x800 of each block's shared memory to kDumpWord and on.
void run_tma(SmallLaunch& launch, const MapRecipe& recipe) {
  for (uint32_t at = 0; at < kDumpWord; ++at) launch.word(at) = at;
  std::copy_n(recipe.words().begin(), 16, &launch.word(kMapWord));
  if (launch.shape().grid.x > 1) launch.shape().cluster = launch.shape().grid;
  launch.run();
}

std::string around_tma(std::string_view code) {
  return fmt::format(R"(
    UMOV UR4, 0x1ffffe
    UMOV UR5, 0x7ffff800
    SYNCS.EXCH.64 URZ, [0x400], UR4
    UIADD3.64 UR6, UR2, {:#x}, URZ
    UMOV UR8, 0x800
    UMOV UR9, 0x400
    UCGABAR_ARV
    UCGABAR_WAIT
    ISETP.NE.AND P0, PT, R1, RZ, PT
    @P0 BRA $done
    {}
    done:
    UCGABAR_ARV
    UCGABAR_WAIT
    S2UR UR20, SR_CTAID.X
    UIMAD.WIDE UR20, UR20, 0x400, UR2
    UIADD3.64 UR20, UR20, {:#x}, URZ
    UMOV UR22, 0x800
    UMOV UR23, 0x40
    UBLKCP.G.S [UR20], [UR22], UR23)",
                     kMapWord * 4, code, kDumpWord * 4);
}

TEST(Tma, SwizzlesChunksByTheirLine) {
  for (const uint32_t swizzle : {1, 2, 3}) {
    const uint32_t width = 4 << swizzle;
    SmallLaunch launch(around_tma("UTMALDG.2D [UR8], [UR6]"), 1);
    run_tma(launch, {{width, 64}, {width, 256 / width}, swizzle});
    for (uint32_t at = 0; at < 256; ++at)
      ASSERT_EQ(launch.word(kDumpWord + at), at ^ at / 32 % (width / 4) * 4) << "swizzle " << swizzle;
  }
}

TEST(Tma, FillsWhatIsOutOfBoundsButCountsItOnTheBarrier) {
  for (const uint32_t fill : {0, 0x7ff77ff7}) {
    SmallLaunch launch(around_tma("UMOV UR10, 0x6\nUMOV UR11, -0x1\nUTMALDG.2D [UR8], [UR6]"), 1);
    run_tma(launch, {{8, 8}, {4, 2}, 0, 7 << 7 | (fill != 0 ? 1U << 15 : 0)});
    EXPECT_THAT(launch.words(kDumpWord, 8), ElementsAre(fill, fill, fill, fill, 6, 7, fill, fill));
    const TracedStep step = launch.steps("UTMALDG").at(0);
    EXPECT_EQ(step.transfers.at(0).bytes, 32);
    ASSERT_EQ(step.rows.size(), 1);
    EXPECT_EQ(std::tuple(step.rows[0].first, step.rows[0].row_bytes, step.rows[0].rows),
              std::tuple(SmallLaunch::kBase + 24, 8, 1));
  }
}

TEST(Tma, MulticastReachesTheBlocksOfItsMask) {
  SmallLaunch launch(around_tma("UMOV UR10, 0x8\nUMOV UR12, 0x60000\nUTMALDG.1D.MULTICAST [UR8], [UR6], UR12"), 1, 4);
  run_tma(launch, {{64}, {4}});
  for (uint32_t rank = 0; rank < 4; ++rank)
    EXPECT_EQ(launch.word(kDumpWord + 256 * rank), rank == 1 || rank == 2 ? 8 : 0);
}

TEST(Tma, MulticastWithAnEmptyMaskReachesNoBlock) {
  SmallLaunch launch(around_tma("UMOV UR10, 0x8\nUTMALDG.1D.MULTICAST [UR8], [UR6], URZ"), 1, 2);
  run_tma(launch, {{64}, {4}});
  EXPECT_EQ(launch.word(kDumpWord), 0);
  EXPECT_EQ(launch.steps("UTMALDG").at(0).transfers.at(0).bytes, 0);
}

TEST(Tma, AReductionCombinesWithMemoryAndDropsWhatIsOutOfBounds) {
  SmallLaunch launch(around_tma("UTMALDG.1D [UR8], [UR6]\nUMOV UR9, 0x6\nUTMAREDG.1D.ADD [UR8], [UR6]"), 1);
  run_tma(launch, {{8}, {4}});
  EXPECT_THAT(launch.words(5, 4), ElementsAre(5, 6, 8, 8));
}

TEST(Tma, APrefetchRecordsItsRowsAndMovesNothing) {
  SmallLaunch launch(around_tma("UTMAPF.L2.2D [UR10], [UR6]"), 1);
  run_tma(launch, {{8, 8}, {4, 2}});
  EXPECT_EQ(launch.steps("UTMAPF").at(0).rows.at(0).rows, 2);
  EXPECT_EQ(launch.word(kDumpWord + 1), 0);
}

TEST(BulkCopy, GoesFromGlobalToSharedToAnotherBlockAndReducesThere) {
  SmallLaunch launch(around_tma(R"(
    UMOV UR10, 0x1
    UBLKCP.S.G [UR8], [UR2], UR10
    UMOV UR12, 0x1000800
    UMOV UR13, 0x1000400
    UBLKCP.S.S [UR12], [UR8], UR10
    UBLKRED.S.S.ADD [UR12], [UR8], UR10)"),
                     1, 2);
  run_tma(launch, {{8}, {4}});
  EXPECT_THAT(launch.words(kDumpWord + 256, 5), ElementsAre(0, 2, 4, 6, 0));
}

TEST(Tma, MisalignedCopiesFail) {
  const auto error_of = [](const char* code) {
    SmallLaunch launch(around_tma(code), 1);
    std::copy_n(MapRecipe{{8, 8}, {4, 2}}.words().begin(), 16, &launch.word(kMapWord));
    return launch.error({.needs_output = false});
  };
  EXPECT_THAT(error_of("UIADD3.64 UR2, UR2, 0x4, URZ\nUMOV UR10, 0x1\nUBLKCP.G.S [UR2], [UR8], UR10"),
              HasSubstr("misaligned address: the copy's global memory is at 0x10000004"));
  EXPECT_THAT(error_of("UMOV UR8, 0x808\nUMOV UR10, 0x1\nUBLKCP.S.G [UR8], [UR2], UR10"),
              HasSubstr("shared memory is at 0x808, and must be a multiple of 16"));
  EXPECT_THAT(error_of("UMOV UR8, 0x840\nUTMALDG.2D [UR8], [UR6]"), HasSubstr("must be a multiple of 128"));
  EXPECT_THAT(error_of("UMOV UR9, 0x404\nUTMALDG.2D [UR8], [UR6]"), HasSubstr("mbarrier is at 0x404"));
}

TEST(RemoteReduction, CombinesInTheOtherBlockAndCompletesItsBytes) {
  SmallLaunch launch(around_tma("MOV R6, 0x1000800\nMOV R7, 0x1000400\nREDAS.ADD [R6.64], R0"), 32, 2);
  run_tma(launch, {{8}, {4}});
  EXPECT_EQ(launch.word(kDumpWord + 256), 496);
  EXPECT_EQ(launch.steps("REDAS").at(0).mbarrier_events.at(0).bytes, -128);
}

}  // namespace
}  // namespace warpglass
