// Each unit between mocks. On test_gpu() a link to an SM takes 40 cycles, one to L2 50, and one to DRAM 100.
#include <gmock/gmock.h>

#include "model/block_scheduler.h"
#include "model/memory/dram_channel.h"
#include "model/memory/gpc.h"
#include "model/memory/l2_slice.h"
#include "model/memory/spin_wait_monitor.h"
#include "model/sm/sm.h"
#include "test_bench.h"

namespace warpglass {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr LineAddress kLine = line_holding(kData);

static_assert(!std::is_convertible_v<Address, LineAddress> && !std::is_convertible_v<LineAddress, Address>);
static_assert(!std::is_convertible_v<Cycle, decltype(Message::address)>);
static_assert(!std::is_convertible_v<Cycle, Ticks> && !std::is_convertible_v<Ticks, Cycle>);
static_assert(!std::is_convertible_v<uint32_t, MessageTag> && !std::is_convertible_v<MessageTag, LineAddress>);
static_assert(!std::is_convertible_v<decltype(L2Config::latency), Cycle>);
static_assert(!std::is_convertible_v<decltype(DramConfig::activate), double>);

MATCHER_P2(Arrives, kind, time, "") {
  *result_listener << "of kind " << static_cast<int>(arg.kind) << " at " << arg.time;
  return arg.kind == kind && arg.time == static_cast<Cycle>(time);
}

Message read_of(LineAddress line, uint32_t tag = 0, SectorMask sectors = kWholeLine) {
  return {.address = line, .tag = MessageTag(tag), .sectors = sectors};
}

std::vector<uint32_t> tags_of(const std::vector<Message>& messages) {
  std::vector<uint32_t> tags(messages.size());
  std::ranges::transform(messages, tags.begin(), [](const Message& message) { return number_of(message.tag); });
  return tags;
}

// One slice with one set of two ways, over one channel.
struct SliceAlone : TestBench {
  explicit SliceAlone(const std::string& setting = "l2.dirty_limit=1")
      : TestBench({"l2.slices=1", "dram.channels=1", "l2.fill_bytes=32", setting}) {
    install(slice);
  }

  SectoredCache cache{2 * kLineBytes, 2, machine.l2_replacement};
  L2Slice slice{machine, 0, cache};
  const UnitId gpc = machine.gpc_unit(0);
  const UnitId dram = machine.channel_unit(0);
};

TEST(SliceAlone, TwoMissesOfALineShareOneFillAndThenItHits) {
  SliceAlone bench;
  bench.send(bench.gpc, 100, read_of(kLine, 1, 0x3));
  bench.send(bench.gpc, 110, read_of(kLine, 2, 0x1));
  bench.run_until(400);
  const std::vector<Message> fills = bench.take(bench.dram);
  ASSERT_THAT(fills, ElementsAre(Arrives(MessageKind::read, 200)));
  EXPECT_EQ(fills[0].sectors, 0x3);
  EXPECT_THAT(bench.take(bench.gpc), IsEmpty());

  bench.send(bench.dram, 500, {.tag = fills[0].tag, .kind = MessageKind::data});
  bench.send(bench.gpc, 1000, read_of(kLine, 3, 0x2));
  bench.run_until(2000);
  const std::vector<Message> replies = bench.take(bench.gpc);
  EXPECT_THAT(tags_of(replies), ElementsAre(1, 2, 3));
  EXPECT_THAT(replies.back(), Arrives(MessageKind::data, 1000 + 60 + 50));
  EXPECT_THAT(bench.take(bench.dram), IsEmpty());
}

TEST(SliceAlone, WritesBackOnlyTheDirtySectorsOfTheLineThatItEvicts) {
  SliceAlone bench;
  for (int line = 0; line < 3; ++line)
    bench.send(bench.gpc, 100 + line, {.address = kLine + line, .kind = MessageKind::write, .sectors = 0x6});
  bench.run_until(1000);
  const std::vector<Message> written = bench.take(bench.dram);
  ASSERT_EQ(written.size(), 1);
  EXPECT_TRUE(written[0].kind == MessageKind::write_back && written[0].address == kLine && written[0].sectors == 0x6);
  EXPECT_EQ(bench.take(0).size(), 3) << "the SM has its acknowledgements";
}

TEST(SliceAlone, HoldsRequestsWhileItCanOpenNoFill) {
  SliceAlone bench("l2.fills_in_flight=1");
  bench.send(bench.gpc, 100, read_of(kLine));
  bench.send(bench.gpc, 101, read_of(kLine + 1));
  bench.run_until(400);
  const std::vector<Message> fills = bench.take(bench.dram);
  ASSERT_EQ(fills.size(), 1);
  bench.send(bench.dram, 500, {.tag = fills[0].tag, .kind = MessageKind::data});
  bench.run_until(1000);
  EXPECT_THAT(bench.take(bench.dram), ElementsAre(Arrives(MessageKind::read, 601)));
}

// The replies of a channel with one bank to reads of these rows, which arrive `apart` cycles from each other.
std::vector<Message> replies_for_rows(const std::vector<int>& rows, Cycle apart, const std::string& setting) {
  TestBench bench({"dram.banks=1", "dram.row_bytes=512", "dram.precharge=20", "dram.row_cycle=40", setting});
  DramChannel channel(bench.machine, 0);
  bench.install(channel);
  const UnitId slice = bench.machine.slice_unit(0);
  for (uint32_t turn = 0; turn < rows.size(); ++turn)
    bench.send(slice, 100 + apart * turn, read_of(kLine + 4 * rows[turn], turn));
  bench.run_until(10000);
  return bench.take(slice);
}

TEST(ChannelAlone, ServesRowHitsFirstUnlessItIsInOrder) {
  EXPECT_THAT(tags_of(replies_for_rows({0, 1, 0}, 1, "dram.scheduler=row_hit_first")), ElementsAre(0, 2, 1));
  EXPECT_THAT(tags_of(replies_for_rows({0, 1, 0}, 1, "dram.scheduler=in_order")), ElementsAre(0, 1, 2));
}

TEST(ChannelAlone, AnOpenRowSavesAnActivationAndCostsAnotherRowAPrecharge) {
  const auto waits = [](const std::string& policy) {
    const std::vector<Message> replies = replies_for_rows({0, 0, 1}, 1000, "dram.page_policy=" + policy);
    // Beyond the link, and 4 cycles on the bus.
    return std::array{replies.at(1).time - 1100 - 104, replies.at(2).time - 2100 - 104};
  };
  EXPECT_THAT(waits("ideal"), ElementsAre(0, 15));
  EXPECT_THAT(waits("open"), ElementsAre(0, 20 + 15));
  EXPECT_THAT(waits("closed"), ElementsAre(15, 15));
}

TEST(GpcAlone, AsksOnceForALineThatTwoSmsReadAndWaitsForItsTranslation) {
  TestBench bench({"l2.slices=1", "crossbar.translation_latency=300"});
  Tlb translations;
  Gpc gpc(bench.machine, 0, translations);
  bench.install(gpc);
  const UnitId slice = bench.machine.slice_unit(0);
  bench.send(0, 100, read_of(kLine, 7));
  bench.send(1, 101, read_of(kLine, 8, 0x1));
  bench.run_until(800);
  std::vector<Message> asked = bench.take(slice);
  ASSERT_THAT(asked, ElementsAre(Arrives(MessageKind::read, 100 + 300 + 50)));

  asked[0].kind = MessageKind::data;
  bench.send(slice, 1000, asked[0]);
  bench.run_until(2000);
  EXPECT_THAT(tags_of(bench.take(0)), ElementsAre(7));
  const std::vector<Message> merged = bench.take(1);
  ASSERT_THAT(merged, ElementsAre(Arrives(MessageKind::data, 1000 + 40)));
  EXPECT_TRUE(merged[0].tag == MessageTag(8) && merged[0].sectors == 0x1);
}

TEST(SpinWaitMonitorAlone, AnswersAPollOnlyAfterTheStoreThatItNeeds) {
  TestBench bench;
  SpinWaitMonitor monitor(bench.machine);
  bench.install(monitor);
  bench.send(0, 100, SpinWaitMonitor::poll({.word = kData, .stores = 2}, MessageTag(5)));
  bench.send(1, 200, {.address = carrying(kData), .kind = MessageKind::store_seen});
  bench.send(1, 300, {.address = carrying(kData + 4), .kind = MessageKind::store_seen});
  bench.run_until(2000);
  EXPECT_THAT(bench.take(0), IsEmpty());
  bench.send(1, 2100, {.address = carrying(kData), .kind = MessageKind::store_seen});
  bench.run_until(4000);
  EXPECT_THAT(tags_of(bench.take(0)), ElementsAre(5));
}

struct PlannedKernel {
  PlannedKernel(const TestKernel& kernel, const GpuConfig& gpu)
      : trace(trace_of(kernel)),
        plan{*trace, compute_occupancy(gpu, kernel.shape), TimedProgram(trace->info().program, gpu, lines)} {}

  std::unique_ptr<TraceFile> trace;
  FetchLines lines;
  LaunchPlan plan;
};

TEST(BlockSchedulerAlone, GivesTheNextBlockToTheSmThatFinishedOne) {
  TestBench bench;
  const PlannedKernel kernel(
      {.code = "NOP", .shape = {.grid = {5}, .block = {32}, .registers = 32, .dynamic_shared_bytes = 200000}},
      bench.machine.gpu);
  BlockScheduler scheduler(bench.machine, {&kernel.plan, 1});
  bench.install(scheduler);
  bench.run_until(10000);
  for (UnitId sm = 0; sm < 4; ++sm) EXPECT_EQ(bench.take(sm).size(), 1);

  bench.send(2, 11000, {.kind = MessageKind::warps_done});
  bench.send(2, 11000, {.tag = MessageTag(0), .kind = MessageKind::block_done});
  bench.run_until(20000);
  EXPECT_THAT(bench.take(2),
              ElementsAre(Arrives(MessageKind::start_block, 11000 + bench.machine.gpu.launch.link_latency)));
  EXPECT_EQ(scheduler.assignments_of(2)[0].cluster, 4);
  EXPECT_THAT(bench.take(1), IsEmpty());
}

TEST(SmAlone, AsksForWhatALoadMissesAndEndsItsBlockOnlyAfterTheData) {
  TestBench bench;
  const PlannedKernel kernel({"LDG.E R0, [R2] ; write=0\nFADD R1, R0, R0 ; wait=1", accesses(Space::global, kData, 2)},
                             bench.machine.gpu);
  const BlockAssignment assignment = {.launch = &kernel.plan};
  Sm sm(bench.machine, 0, {}, kernel.lines, {&assignment, 1});
  bench.install(sm);
  const UnitId gpc = bench.machine.gpc_unit(bench.machine.sm_places[0].gpc);
  const UnitId scheduler = bench.machine.block_scheduler();
  bench.send(scheduler, 100, {.tag = MessageTag(0), .kind = MessageKind::start_block});
  bench.run_until(5000);
  std::vector<Message> asked = bench.take(gpc);
  ASSERT_EQ(asked.size(), 1);
  EXPECT_TRUE(asked[0].kind == MessageKind::read && asked[0].address == kLine && asked[0].sectors == 0x3);
  EXPECT_THAT(bench.take(scheduler), IsEmpty());

  asked[0].kind = MessageKind::data;
  bench.send(gpc, 6000, asked[0]);
  bench.run_until(10000);
  const std::vector<Message> told = bench.take(scheduler);
  ASSERT_EQ(told.size(), 2);
  EXPECT_EQ(told[1].kind, MessageKind::block_done);
  EXPECT_GT(told[1].time, 6000);
}

}  // namespace
}  // namespace warpglass
