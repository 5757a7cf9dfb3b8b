#include <cstring>

#include "emu/emulator.h"
#include "emu/instructions/device_printf.h"
#include "gpu/gpu_file.h"
#include "launch/cubin.h"
#include "launch/nvdisasm.h"
#include "support/errors.h"

namespace warpglass {
namespace {

class SystemCalls : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (input_error_of([] { find_nvdisasm(); }).starts_with("nvdisasm is needed")) GTEST_SKIP() << "no nvdisasm";
  }

  // report(out, 1, {10.0}, count) in two blocks of three threads.
  static Snapshot report(int count) {
    constexpr Address kOut = 0x7f00'0000'0000;
    Snapshot snapshot = snapshot_of(Cubin(read_file(GetParam()), GetParam()), "report");
    snapshot.header.shape.grid = {2};
    snapshot.header.shape.block = {3};
    const uint64_t parameters[] = {kOut, 1, std::bit_cast<uint64_t>(10.0), 0, static_cast<uint64_t>(count)};
    std::memcpy(snapshot.parameters.data(), parameters, snapshot.parameters.size());
    snapshot.regions.push_back({{kOut, 4}, false, Buffer(4)});
    return snapshot;
  }
};

TEST_P(SystemCalls, EachThreadPrintsAndGoesOn) {
  for (const bool needs_output : {false, true}) {
    Snapshot snapshot = report(2);
    const EmulationResult result = emulate(snapshot, load_gpu("h100", {}), {.needs_output = needs_output});
    std::string lines;
    for (int thread = 0; thread < 6; ++thread) lines += "2 weighs 3.0\n";
    EXPECT_EQ(result.printed, lines);
    if (needs_output) {
      EXPECT_EQ(snapshot.regions.back().content.data()[0], 2 + 3 + 3 + 10);
    }
  }
}

TEST_P(SystemCalls, AFailedAssertionNamesItsPlace) {
  Snapshot snapshot = report(0);
  EXPECT_THAT(kernel_error_of([&] { emulate(snapshot, load_gpu("h100", {})); }),
              HasSubstr("module.cu:22: void report(int *, char, Pair, int): assertion `count > 0` failed"));
}

INSTANTIATE_TEST_SUITE_P(Cubins, SystemCalls,
                         testing::Values("tests/data/cubins/whole.cubin", "tests/data/cubins/linked.cubin"));

TEST(DevicePrintf, AlignsArgumentsAndLeavesUnknownConversions) {
  const struct {
    int32_t small = -7;
    int64_t large = int64_t{1} << 40;
    int32_t width = 6;
    double real = 2.5;
    uint64_t text = 1;
  } packed;
  const emu::PrintArguments arguments = {[&](uint32_t offset, uint32_t bytes) {
                                           uint64_t value = 0;
                                           std::memcpy(&value, reinterpret_cast<const char*>(&packed) + offset, bytes);
                                           return value;
                                         },
                                         [](uint64_t) { return "word"; }};
  const emu::Printed printed = emu::format_like_device("%d %llx|%*.2f|%-5s|100%% %n %", arguments);
  EXPECT_EQ(printed.text, "-7 10000000000|  2.50|word |100% %n %");
  EXPECT_EQ(printed.arguments, 5);
}

}  // namespace
}  // namespace warpglass
