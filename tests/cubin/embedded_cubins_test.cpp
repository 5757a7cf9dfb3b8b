#include "launch/embedded_cubins.h"

#include "launch/cubin.h"
#include "support/errors.h"

namespace warpglass {
namespace {

std::string device_file(const std::string& name) { return read_file("tests/data/cubins/" + name); }

TEST(EmbeddedCubins, AreFoundAmongOtherBytesHoweverTheyArePacked) {
  const std::string bare = device_file("whole.cubin");
  const std::string file = "head" + device_file("lz4.fatbin") + bare + "middle" + device_file("zstd.fatbin") + "tail";
  const EmbeddedCode code = find_embedded_code(file, "file");
  ASSERT_EQ(code.hopper.size(), 3);
  EXPECT_EQ(code.hopper[0].packing, EmbeddedCubin::Packing::lz4);
  EXPECT_EQ(code.hopper[2].packing, EmbeddedCubin::Packing::zstd);
  EXPECT_EQ(code.hopper[1].unpack("file"), bare);
  const Cubin first(code.hopper[0].unpack("file"), "file");
  EXPECT_EQ(first.link("plain").code, Cubin(code.hopper[2].unpack("file"), "file").link("plain").code);
  EXPECT_THAT(first.external_functions("allocating"), testing::ElementsAre("malloc"));
  EXPECT_GT(code.ptx_modules, 0);
}

TEST(EmbeddedCubins, AFatBinaryThatIsCutShortIsAnError) {
  EXPECT_THAT(input_error_of([] { find_embedded_code(device_file("zstd.fatbin").substr(0, 500), "a.so"); }),
              HasSubstr("a.so is cut short"));
}

}  // namespace
}  // namespace warpglass
