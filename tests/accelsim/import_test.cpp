#include "made_up_kernel.h"

namespace warpglass::accelsim {
namespace {

Imported import_warp(const std::string& records, const std::string& version = "6",
                     const std::string& more_header = "") {
  return Imported({.blocks = {{records}}, .version = version, .more_header = more_header});
}

std::string event_of(const std::string& record, const std::string& version = "6") {
  return import_warp(record, version).events.at(0);
}

std::string refusal_of(const std::string& record) {
  return input_error_of([&] { import_warp(record); });
}

TEST(Import, EveryAddressModeGivesTheActiveLanesTheirAddresses) {
  EXPECT_EQ(event_of("00a0 00000015 1 R4 LDG.E 1 R2 4 0 0x100 0x900 0x500 0 0 NoVal"), "global 15 0x100..0x500");
  EXPECT_EQ(event_of("00a0 00000ff0 1 R4 LDG.E 1 R2 4 1 0x100 -4 0 0 NoVal"), "global ff0 0x100..0xe4");
  EXPECT_EQ(event_of("00b0 00000015 0 STG.E.64 2 R6 R8 8 2 0x1000 64 -8 0 0 NoVal"), "global 15 0x1000..0x1038");
  EXPECT_EQ(event_of("00b0 00000000 0 STG.E.64 2 R6 R8 8 1 0x0 0 0 0 NoVal"), "");
}

TEST(Import, TheOldestRecordsNameTheirWarpAndListPredicatedLanes) {
  std::string record = "0 0 0 0 00a0 00000006 1 R4 LDG.E 1 R2 4 0";
  for (int lane = 0; lane < 32; ++lane) record += fmt::format(" {:#x}", 0x1000 + 4 * lane);
  EXPECT_EQ(event_of(record, "1.2"), "global 6 0x1004..0x1008");
}

TEST(Import, FieldsThatForksAppendAreIgnored) {
  EXPECT_EQ(event_of("00b0 00000001 0 STG.E 2 R6 R8 4 2 0x1000 0 STORE_DATA 0x1 0x2", "5"), "global 1 0x1000..0x1000");
}

TEST(Import, LineNumbersBecomeSourceLines) {
  const Imported kernel = import_warp(
      "12 0000 ffffffff 1 R1 MOV 0 0 0 0 NoVal\n0000 ffffffff 0 REPLAY_START 0 0 0 0\n14 0010 ffffffff 0 EXIT 0 0 0 0 "
      "NoVal",
      "6", "-enable lineinfo = 1");
  EXPECT_THAT(kernel.texts, ElementsAre("MOV R1", "EXIT RZ"));
  EXPECT_EQ(kernel.info.header.source_lines.at(1).line, 14U);
}

TEST(Import, TheWrittenRegisterComesFirst) {
  EXPECT_THAT(import_warp("0000 ffffffff 1 R4 IMAD 3 R2 UR63 R255 0\n"
                          "0010 ffffffff 0 ISETP.GE.AND 1 R4 0\n"
                          "0020 ffffffff 0 SHFL.BFLY 2 R5 R4 0\n"
                          "0030 ffffffff 1 R5 NANOSLEEP 0 0\n"
                          "0040 ffffffff 1 R24 HGMMA.64x8x16.F32 2 UR4 R24 1 0\n"
                          "0050 ffffffff 0 WARPGROUP.DEPBAR.LE 0 0 2 0\n"
                          "0000 ffffffff 1 R9 MOV 0 0")
                  .texts,
              ElementsAre("IMAD R4, R2, URZ, RZ", "ISETP.GE.AND RZ, R4", "SHFL.BFLY R5, R4", "NANOSLEEP RZ, R5",
                          "HGMMA.64x8x16.F32 R24, UR4, R24, gsb0", "WARPGROUP.DEPBAR.LE RZ, 0x2", "MOV R9"));
}

TEST(Import, GenericAddressesTakeTheSpaceOfTheirWindow) {
  EXPECT_EQ(event_of("0000 00000007 1 R4 LD.E 1 R2 4 0 0x7f1000000400 0x7f0f00fffc00 0x7e0000000000"),
            "shared 1 0x400..0x400; local 2 0xfffc00..0xfffc00; global 4 0x7e0000000000..0x7e0000000000");
  const std::string load = "0000 00000001 1 R4 LD.E 1 R2 4 2 0x7f1001000400";
  EXPECT_THAT(Imported({.blocks = {{load}, {load}}, .cluster = 2}).events,
              ElementsAre("remote shared 1 0x1000400..0x1000400", "shared 1 0x400..0x400"));
}

TEST(Import, OnlyTheLanesThatNameARowOfAMatrixCount) {
  EXPECT_EQ(event_of("0000 ffffffff 1 R4 LDSM.16.M88.2 1 R2 2 1 0x0 16"), "shared ffff 0x0..0xf0");
}

TEST(Import, AnAsyncCopyWritesSharedMemoryWithoutConflicts) {
  EXPECT_EQ(event_of("0000 00000003 0 LDGSTS.E.128 2 R2 R4 16 1 0x9000 512"),
            "global 3 0x9000..0x9200; shared 3 0x0..0x10");
}

TEST(Import, BarriersTakeTheirOperandsFromImmediatesOrValues) {
  EXPECT_EQ(event_of("0000 ffffffff 0 BAR.SYNC 0 0 3 32 Val"), "barrier 3 of 32");
  EXPECT_EQ(event_of("0000 ffffffff 1 R4 BAR.ARV 0 0 64 0 Val 1 00000005"), "barrier 5 of 64");
  EXPECT_EQ(event_of("0000 ffffffff 0 BAR.SYNC 0 0", "3"), "barrier 0 of 0");
  const Imported unclear = import_warp("0000 ffffffff 0 BAR.SYNC 0 0 2", "5");
  EXPECT_EQ(unclear.events.at(0), "");
  EXPECT_THAT(unclear.notes, Contains(HasSubstr("named barriers")));
}

TEST(Import, ADivergentWarpArrivesOnce) {
  EXPECT_THAT(
      import_warp(
          "0000 0000ffff 0 BAR.SYNC 0 0 0 0\n0000 ffff0000 0 BAR.SYNC 0 0 0 0\n0010 ffffffff 0 BAR.SYNC 0 0 0 0")
          .events,
      ElementsAre("barrier 0 of 0", "", "barrier 0 of 0"));
}

TEST(Import, EachFormOfArrivalHasItsEffectOnceALane) {
  const auto arrive = [](const char* form) {
    return event_of(
        fmt::format("0000 00000003 1 R255 SYNCS.ARRIVE.TRANS64{} 2 R2 R3 4 1 0x400 0 0 0 Val 1 0 1 400 1 10", form));
  };
  EXPECT_EQ(arrive(""), "update 0x400 2 32");
  EXPECT_EQ(arrive(".RED.A1T0"), "update 0x400 2 0");
  EXPECT_EQ(arrive(".ART0"), "update 0x400 32 0");
  EXPECT_EQ(arrive(".A0TR"), "update 0x400 0 32");
  EXPECT_EQ(arrive(".A0T1"), "update 0x400 0 2");
  EXPECT_EQ(arrive(".A0TX"), "update 0x400 0 -32");
  EXPECT_EQ(event_of("0000 00000003 0 ARRIVES.LDGSTSBAR.64.ARVCNT 1 R2 8 1 0x400 0"), "update 0x400 2 0");
  EXPECT_EQ(event_of("0000 00000001 0 STAS 2 R2 R4 4 2 0x40000000800"),
            "remote shared 1 0x800..0x800; update 0x400 0 -4");
}

TEST(Import, TmaElementsBecomeRows) {
  EXPECT_EQ(event_of("0200 00000001 0 UTMALDG.2D 0 4 0x00000400 0 16 0 4 0x9000 4 4 252 4 0 0 NoVal"),
            "load 16 on 0x400 to 0x0; 2 x 8 from 0x9000 by 256");
  EXPECT_EQ(event_of("0200 00000001 0 UTMASTG.2D 0 4 0x0 0 8 0 3 2 0x9000 0x9004 0 0 NoVal"),
            "store 8 on 0x0 to 0x0; 1 x 8 from 0x9000 by 0");
  EXPECT_EQ(event_of("0200 00000000 0 UTMALDG.2D 0 0 0x0 0 0 0 4 0x0 0 0 0 NoVal"), "");
}

TEST(Import, TmaCountsMayIncludeWhatIsOutOfBounds) {
  for (const char* counts : {"32 24 4 0x9000 8", "8 24 4 0x9000 2"}) {
    EXPECT_EQ(event_of(fmt::format("0200 00000001 0 UTMALDG.2D 0 4 0x400 0 {} 4 0 0 NoVal", counts)),
              "load 32 on 0x400 to 0x0; 1 x 8 from 0x9000 by 0");
  }
}

constexpr const char* kInitOne =
    "0100 00000001 1 UR63 SYNCS.EXCH.64 2 UR6 UR4 8 2 0x400 0 0 Val 1 0 1 400 1 7ffff800001ffffe\n";
constexpr const char* kExpect = "0110 00000001 1 R255 SYNCS.ARRIVE.TRANS64 2 R2 R3 4 2 0x400 0 0 Val 1 0 1 400 1 10\n";
constexpr const char* kCopy = "0120 00000001 0 UBLKCP.S.G 0 16 0x400 0 16 0 3 1 0x9000 0 0 NoVal\n";

std::string phase_check(const char* form, int parity) {
  return fmt::format("0300 ffffffff 0 SYNCS.PHASECHK.TRANS64{} 2 R2 R3 4 1 0x400 0 0 0 Val 1 400 1 {:x}\n", form,
                     unsigned(parity) << 31);
}

TEST(Import, ATryWaitWaitsAndATestOnlyInAReplayRegion) {
  const Imported kernel =
      import_warp(std::string(kInitOne) + kExpect + kCopy + phase_check(".TRYWAIT", 0) + phase_check("", 0) +
                  "0000 ffffffff 0 REPLAY_START 0 0 0 0\n" + phase_check("", 0) + "0310 ffffffff 0 EXIT 0 0");
  EXPECT_THAT(kernel.events, ElementsAre("init 0x400 1 0", "update 0x400 1 16", testing::_, "parity 0x400 0 0", "",
                                         "parity 0x400 0 0", ""));
  EXPECT_THAT(kernel.notes, ElementsAre());
}

TEST(Import, AWaitThatNothingSignalsIsDroppedWithANote) {
  const Imported never = import_warp(kInitOne + phase_check(".TRYWAIT", 1) + phase_check(".TRYWAIT", 0));
  EXPECT_THAT(never.events, ElementsAre("init 0x400 1 0", "parity 0x400 1 0", ""));
  EXPECT_THAT(never.notes, Contains(HasSubstr("mbarrier 0x400")));

  const Imported once =
      import_warp(std::string(kInitOne) + kExpect + kCopy + phase_check(".TRYWAIT", 0) + phase_check(".TRYWAIT", 1));
  EXPECT_EQ(once.events.at(3), "parity 0x400 0 0");
  EXPECT_EQ(once.events.at(4), "");
}

TEST(Import, BytesThatNoCopyDeliversAreNotAwaited) {
  const Imported kernel = import_warp(std::string(kInitOne) + kExpect + phase_check(".TRYWAIT", 0));
  EXPECT_THAT(kernel.events, ElementsAre("init 0x400 1 0", "update 0x400 1 0", "parity 0x400 0 0"));
  EXPECT_THAT(kernel.notes, Contains(HasSubstr("no copy")));
}

TEST(Import, TheBlocksGiveTheClusterAndAnArrivalMayCrossIt) {
  const std::string waiter = kInitOne + phase_check(".TRYWAIT", 0);
  const std::string signaller =
      "0110 00000001 1 R255 SYNCS.ARRIVE.TRANS64.RED.A1T0 2 R2 R255 4 2 0x1000400 0 0 Val 1 0 1 0 1 0";
  const Imported kernel({.blocks = {{signaller}, {waiter}, {signaller}, {waiter}}, .cluster = 2});
  EXPECT_EQ(kernel.info.header.shape.cluster, (Dim3{2, 1, 1}));
  EXPECT_EQ(kernel.events.at(3), "update 0x1000400 1 0");
  EXPECT_EQ(kernel.events.at(5), "parity 0x1000400 0 0");
  EXPECT_EQ(event_of(signaller), "update 0x400 1 0");
}

TEST(Import, AGarbledRecordIsRefusedWithItsLine) {
  EXPECT_THAT(refusal_of("0000 ffffffff 1 R4 LDG.E 1 R2 4 1 0x7f00zz 4"),
              HasSubstr("kernel-1.traceg:19: expected a base address, found '0x7f00zz'"));
  EXPECT_THAT(refusal_of("0000 00000007 1 R4 LDG.E 1 R2 4 2 0x7f00 4"), HasSubstr("ends where an address delta"));
  EXPECT_THAT(refusal_of("0000 ffffffff 1 R4 LDG.E 1 R2 4 7 0x7f00"), HasSubstr("address mode"));
  EXPECT_THAT(refusal_of("0000 ffff 0 EXIT 0 0"), HasSubstr("mask"));
  EXPECT_THAT(refusal_of("0000 ffffffff 1 R999 MOV 0 0"), HasSubstr("register"));
  EXPECT_THAT(refusal_of("0000 ffffffff 0 BAR.SYNC 0 0 99 0"), HasSubstr("no barrier 99"));
}

}  // namespace
}  // namespace warpglass::accelsim
