#include "accelsim/native/export.h"

#include "accelsim/native/unsupported_opcodes.h"
#include "made_up_kernel.h"
#include "trace/trace_writer.h"

namespace warpglass::accelsim {
namespace {

// The record for one execution of `text`, whose events `add_events` gives.
std::string exported(const std::string& text, LaneMask executing,
                     const std::function<void(WarpRecorder&)>& add_events = {}) {
  const TemporaryFolder folder;
  TraceInfo info = {{.kernel = "k", .shape = {.block = {32, 1, 1}}}, {{parse_instruction(0xa0, text, {})}}};
  BlockRecorder block;
  block.start(0, 1);
  block.warp(0).step(0, step_words_of(info.program.instructions[0]), kAllLanes, executing);
  if (add_events) add_events(block.warp(0));
  block.finish();
  TraceWriter writer(folder.path() / "native");
  writer.append(block);
  writer.commit(info);
  const std::string file = read_file(export_kernel(folder.path() / "native", 1, folder.path() / "k.traceg").path);
  std::string_view rest = std::string_view(file).substr(file.find("\n00a0 ") + 1);
  return std::string(trim(take_line(rest)));
}

TEST(Export, RecordsListRegistersAsTheTracerDoes) {
  EXPECT_EQ(exported("@P0 IADD3 R4, P1, R2, -0x8, RZ", 0xf), "00a0 0000000f 1 R4 IADD3 2 R2 R255 0 -8 0 NoVal");
  EXPECT_EQ(exported("HGMMA.64x8x16.F32 R24, gdesc[UR16], R24, gsb0", kAllLanes),
            "00a0 ffffffff 1 R24 HGMMA.64x8x16.F32 2 UR16 R24 1 0 0 0 Val 1 00000000 1 00000000 1 00000000");
  EXPECT_EQ(exported("@P0 STG.E.64 desc[UR4][R2.64], R8", 0), "00a0 00000000 0 STG.E.64 2 R2 R8 8 1 0x0 0 0 0 NoVal");
}

TEST(Export, AStrideIsOnlyForAnUnbrokenRunOfLanes) {
  const auto load = [](LaneMask lanes) {
    return exported("@P0 LDG.E R4, desc[UR4][R2.64]", lanes,
                    [&](WarpRecorder& warp) { warp.add_strided_access(Space::global, lanes, 0x9000, 4); });
  };
  EXPECT_EQ(load(0x0e), "00a0 0000000e 1 R4 LDG.E 1 R2 4 1 0x9004 4 0 0 NoVal");
  EXPECT_EQ(load(0x15), "00a0 00000015 1 R4 LDG.E 1 R2 4 2 0x9000 8 8 0 0 NoVal");
}

TEST(Export, OnlyACheckThatSucceededBlocks) {
  const char* const check = "SYNCS.PHASECHK.TRANS64.TRYWAIT P4, [R14+URZ], R21";
  const MbarrierEvent wait = {MbarrierAction::wait, kAllLanes, 0x400, 2, 1};
  EXPECT_EQ(exported(check, kAllLanes, [&](WarpRecorder& warp) { warp.add(wait); }),
            "00a0 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R14 R21 4 1 0x400 0 0 0 Val 1 00000000 1 80000000");
  EXPECT_THAT(exported(check, kAllLanes), HasSubstr(" SYNCS.PHASECHK.TRANS64 "));
}

TEST(Export, AnInitialisationStoresTheBarriersWord) {
  const MbarrierEvent init = {MbarrierAction::init, 1, 0x400, 128, 0};
  EXPECT_THAT(exported("@P0 SYNCS.EXCH.64 URZ, [UR6], UR4", 1, [&](WarpRecorder& warp) { warp.add(init); }),
              testing::EndsWith(" 1 7ffc0000001fff00"));
}

TEST(Export, ImportUndoesIt) {
  const std::string warp =
      "0000 00000001 1 UR63 SYNCS.EXCH.64 2 UR6 UR4 8 2 0x400 0 0 Val 1 0 1 400 1 fffff000001ffffc\n"
      "0010 00000003 1 R255 SYNCS.ARRIVE.TRANS64.RED 2 R2 R3 4 2 0x400 16777216 0 0 Val 1 0 1 400 1 30\n"
      "0020 00000001 0 UTMALDG.2D.MULTICAST 0 8 0x400 1 0x3 48 16 4 0x9000 4 8 248 8 0 0 NoVal\n"
      "0030 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R2 R3 4 1 0x400 0 0 0 Val 1 400 1 80000000\n"
      "0040 ffffffff 1 R4 BAR.SYNC 0 0 32 0 Val 1 00000005\n"
      "0050 00000007 1 R4 LD.E 1 R2 4 0 0x7f1001000400 0x7f0f00fffc00 0x7e0000000000 0 0 NoVal\n"
      "0060 00000001 0 STAS 2 R2 R4 4 2 0x100040801000800 0 0 NoVal\n"
      "0070 ffffffff 0 NANOSLEEP 0 0 450 0 NoVal\n"
      "0080 ffffffff 0 EXIT 0 0 0 0 NoVal";
  const Imported first({.blocks = {{warp}, {warp}}, .cluster = 2});
  const Imported second(export_kernel(first.native, 1, first.folder.path() / "kernel-1.tracez").path);
  EXPECT_EQ(first.events.at(0), "init 0x400 2 1");
  EXPECT_EQ(second.events, first.events);
  EXPECT_EQ(second.texts, first.texts);
  EXPECT_EQ(second.info.header.shape, first.info.header.shape);
  EXPECT_THAT(second.notes, ElementsAre());
}

TEST(Export, KnowsWhereAccelSimStops) {
  const auto stops = [](const std::string& opcode) { return stops_accel_sim(parse_instruction(0, opcode, {})); };
  for (const char* opcode : {"SYNCS.CCTL.IV", "SYNCS.ARRIVE.TRANS64.OPTOUT", "REDAS.ADD", "ENDCOLLECTIVE",
                             "BGMMA.64x8x256.AND.POPC", "HGMMA.64x48x16.F32", "FOOO"})
    EXPECT_TRUE(stops(opcode)) << opcode;
  for (const char* opcode : {"SYNCS.EXCH.64", "SYNCS.ARRIVE.TRANS64.RED", "SYNCS.ARRIVE.TRANS64.OPTOUT.A1T0",
                             "SYNCS.PHASECHK.TRANS64", "STAS", "HGMMA.64x64x16.F32", "IADD3"})
    EXPECT_FALSE(stops(opcode)) << opcode;
}

}  // namespace
}  // namespace warpglass::accelsim
