#include "launch/capture_file.h"

#include <random>

#include "support/errors.h"

namespace warpglass {
namespace {

std::string noise(size_t bytes, unsigned seed) {
  std::minstd_rand random(seed);
  std::string text(bytes, 0);
  for (char& byte : text) byte = static_cast<char>(random() >> 8);
  return text;
}

class CaptureFileTest : public testing::Test {
 protected:
  CaptureFileTest() {
    launch.header.tag = "layer \"one\"\n";
    launch.regions.clear();
    launch.regions.push_back({{0x10200, 1'500'000}, false, Buffer(noise(1'500'000, 1))});
    launch.regions.push_back({{0x900000, 1 << 20}, true, Buffer(1 << 20)});
    result = {Buffer(), Buffer(noise(5000, 2) + std::string((1 << 20) - 5000, 0))};
  }

  std::optional<uint64_t> add(uint64_t number, uint64_t room = UINT64_MAX) {
    return writer.add({number, "exact"}, launch, result, room, 2);
  }

  void cut(const char* name, uint64_t bytes) {
    std::filesystem::resize_file(folder.path() / name, std::filesystem::file_size(folder.path() / name) - bytes);
  }

  TemporaryFolder folder;
  CaptureWriter writer{folder.path(), "a GPU"};
  Snapshot launch = read_snapshot("tests/data/launches/saxpy_small", WithMemory::no);
  GpuResult result;
};

TEST_F(CaptureFileTest, ALaunchReadsBackAsItWas) {
  add(7);
  const CaptureReader reader(folder.path());
  const Snapshot read = reader.snapshot(0);
  EXPECT_EQ(reader.note(0).number, 7);
  EXPECT_EQ(describe_launch(read), describe_launch(launch));
  EXPECT_EQ(read.listing, launch.listing);
  for (const size_t i : {0, 1}) {
    EXPECT_TRUE(read.regions[i].content.view() == launch.regions[i].content.view());
    EXPECT_TRUE(reader.gpu_result(0, read)[i].view() == result[i].view());
  }
}

TEST_F(CaptureFileTest, AnyPartOfARegionReadsAlone) {
  std::ranges::copy(noise(6000, 3), launch.regions[1].content.data() + 500'000);
  add(1);
  const CaptureReader reader(folder.path());
  const RegionReader read = reader.open_regions(0, reader.snapshot(0, WithMemory::no));
  // Backwards, across frames and repeated pages, and up to the regions' ends.
  for (const Region& region : launch.regions) {
    for (int64_t end = std::ssize(region.content.view()); end > 0; end -= 70'001) {
      const int64_t first = std::max<int64_t>(0, end - 70'001);
      std::string part(end - first, 'x');
      read(region.address + first, part);
      EXPECT_TRUE(part == region.content.view().substr(first, part.size())) << first;
    }
  }
}

TEST_F(CaptureFileTest, RepeatedCodeAndPagesAreStoredOnce) {
  EXPECT_LT(add(1).value(), 1'520'000);
  launch.regions[0].content.data()[700'000] ^= 1;
  EXPECT_LT(add(2).value(), kStorePageBytes + 500);
  EXPECT_TRUE(CaptureReader(folder.path()).snapshot(1).regions[0].content.view() == launch.regions[0].content.view());
}

TEST_F(CaptureFileTest, TheFingerprintFollowsTheContent) {
  add(1);
  add(2);
  const CaptureReader reader(folder.path());
  EXPECT_EQ(reader.fingerprint(0), reader.fingerprint(1));
  launch.regions[0].content.data()[1'400'000] ^= 1;
  CaptureWriter(folder.path() / "other", "a GPU").add({1, "exact"}, launch, result);
  EXPECT_NE(CaptureReader(folder.path() / "other").fingerprint(0), reader.fingerprint(0));
}

TEST_F(CaptureFileTest, ALaunchOverTheBudgetWritesNothingAndEndsTheCapture) {
  EXPECT_FALSE(add(1, 100'000));
  EXPECT_FALSE(add(2));
  EXPECT_EQ(std::filesystem::file_size(folder.path() / "pages.zst"), 0);
  EXPECT_EQ(CaptureReader(folder.path()).size(), 0);
}

TEST_F(CaptureFileTest, AnInterruptedLaunchLeavesTheEarlierOnes) {
  add(1);
  launch.header.tag = "another";
  add(2);
  cut(kCaptureIndexName, 20);
  cut("pages.zst", 20);
  const CaptureReader reader(folder.path());
  ASSERT_EQ(reader.size(), 1);
  EXPECT_EQ(reader.snapshot(0).regions.size(), 2);
}

TEST_F(CaptureFileTest, AFewBytesCannotStandForAHugeText) {
  add(1);
  const Path index = folder.path() / kCaptureIndexName;
  std::string text = read_file(index);
  write_file(index, text.replace(text.find("\"code\":["), 8, "\"code\":[[0,100,1000000],"));
  EXPECT_THAT(input_error_of([&] { CaptureReader(folder.path()).snapshot(0); }), HasSubstr("holds less text"));
}

TEST_F(CaptureFileTest, DamageIsNamed) {
  add(1);
  cut("pages.zst", 20);
  EXPECT_THAT(input_error_of([&] { CaptureReader(folder.path()).snapshot(0); }), HasSubstr("pages.zst is cut short"));

  const Path index = folder.path() / kCaptureIndexName;
  std::string text = read_file(index);
  write_file(index, text.replace(text.find("\"code\":[["), 9, "\"code\":[[99999999"));
  EXPECT_THAT(input_error_of([&] { CaptureReader(folder.path()).snapshot(0); }), HasSubstr("lacks bytes"));
  write_file(index, "{\"capture\": 9}\n");
  EXPECT_THAT(input_error_of([&] { CaptureReader{folder.path()}; }), HasSubstr("cannot read capture format 9"));
}

}  // namespace
}  // namespace warpglass
