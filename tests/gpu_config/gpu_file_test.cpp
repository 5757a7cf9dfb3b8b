#include "gpu/gpu_file.h"

#include "base/files.h"
#include "support/errors.h"

namespace warpglass {
namespace {

GpuConfig load_text(const std::string& yaml) {
  const TemporaryFolder folder;
  write_file(folder.path() / "gpu.yaml", yaml);
  return load_gpu(folder.path() / "gpu.yaml");
}

std::string error_in(const std::string& yaml) {
  return input_error_of([&] { load_text(yaml); });
}

}  // namespace

TEST(GpuFile, EveryPresetSurvivesBeingWrittenAndRead) {
  for (const std::string& name : preset_names())
    EXPECT_EQ(to_yaml(load_text(to_yaml(load_gpu(name)))), to_yaml(load_gpu(name))) << name;
}

TEST(GpuFile, TheDefaultPresetSetsEveryParameter) {
  const std::string yaml = read_file("gpus/h100.yaml");
  const GpuConfig gpu;
  for (const Parameter* parameter : gpu.parameters()) {
    const std::string key = parameter->key();
    const size_t group = yaml.find('\n' + key.substr(0, key.find('.')) + ":\n");
    EXPECT_NE(yaml.find("\n  " + key.substr(key.find('.') + 1) + ':', group), std::string::npos) << key;
  }
}

TEST(GpuFile, StartsFromItsBaseAndTakesBothSpellings) {
  const GpuConfig gpu = load_text(
      "\xef\xbb\xbf"
      "base: h200\r\nl2:\r\n  size: 30\r\nchip.sms: 66\r\n");
  EXPECT_EQ(*gpu.l2.size, 30);
  EXPECT_EQ(*gpu.chip.sms, 66);
  EXPECT_EQ(*gpu.dram.clock, *load_gpu("h200").dram.clock);
}

TEST(GpuFile, LinksAndGpcsFollowALargerChipUnlessTheyAreGiven) {
  EXPECT_EQ(*load_gpu("h100", {"l2.slices=160"}).l2.far_bandwidth, 1280);
  EXPECT_EQ(*load_text("l2.slices: 40\n").l2.far_bandwidth, 320);
  EXPECT_EQ(*load_gpu("h100", {"l2.far_bandwidth=640", "l2.slices=160"}).l2.far_bandwidth, 640);
  EXPECT_EQ(*load_gpu("h100", {"chip.sms=144"}).chip.gpcs, 8);
  EXPECT_EQ(*load_gpu("h100", {"chip.sms=264"}).chip.gpcs, 16);
  EXPECT_EQ(*load_gpu("h100", {"chip.sms=264", "chip.gpcs=8"}).chip.gpcs, 8);
}

TEST(GpuFile, AMistakeNamesItsLine) {
  EXPECT_THAT(error_in("l2:\n  sise: 30\n"),
              HasSubstr("gpu.yaml:2: unknown parameter 'l2.sise'; did you mean 'l2.size'?"));
  EXPECT_THAT(error_in("chip:\n  sms: 0\n"), HasSubstr("gpu.yaml:2: chip.sms must be"));
  EXPECT_THAT(error_in("l2.ways: 8\nl2:\n  ways: 4\n"), HasSubstr("gpu.yaml:3: l2.ways is set twice"));
  EXPECT_THAT(error_in("l2: [\n"), HasSubstr("not valid YAML"));
}

TEST(GpuFile, SlipsAreNamed) {
  EXPECT_THAT(error_in("chip:\n\tsms: 66\n\tgpcs: 4\n"), HasSubstr("gpu.yaml:2: the line is indented with a tab"));
  EXPECT_THAT(error_in("chip:\n  gpcs: 4\n  sms:66\n"), HasSubstr("gpu.yaml:3: 'sms:' needs a space"));
  EXPECT_THAT(error_in("chip.sms = 66\n"), HasSubstr("gpu.yaml:1: write 'chip.sms: VALUE'"));
  EXPECT_THAT(error_in("chip:\n  sms: 66\n   gpcs: 4\n"), HasSubstr("indented like the others"));
}

TEST(GpuFile, HoldsOneDocument) {
  EXPECT_THAT(error_in("chip.sms: 66\n---\nl2.size: 10\n"), HasSubstr("gpu.yaml:3: a second YAML document"));
  EXPECT_THAT(error_in("  chip.sms: 66\nl2.size: 10\n"), HasSubstr("gpu.yaml:2: a second YAML document"));
  EXPECT_THAT(error_in(", chip.sms: 66\n"), HasSubstr("gpu.yaml:1: not valid YAML"));
  EXPECT_EQ(*load_text("---\n# mine\n---\nchip.sms: 66\n---\n").chip.sms, 66);
}

TEST(GpuFile, ParametersMustAgree) { EXPECT_THAT(error_in("l2.slices: 81"), HasSubstr("multiple of l2.partitions")); }

}  // namespace warpglass
