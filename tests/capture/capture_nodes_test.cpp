#include "launch/capture_file.h"
#include "support/errors.h"

namespace warpglass {
namespace {

class CaptureNodesTest : public testing::Test {
 protected:
  std::string error_of_line(const std::string& line) const {
    write_file(folder.path() / kCaptureIndexName, R"({"capture":2,"gpu":"a GPU","sms":114})"
                                                  "\n" +
                                                      line + "\n");
    return input_error_of([&] { CaptureReader{folder.path()}; });
  }

  TemporaryFolder folder;
  CaptureWriter writer{folder.path(), CapturedGpu{"a GPU", 114}};
  Snapshot launch = read_snapshot("tests/data/launches/saxpy_small");
  Node memset = {.kind = NodeKind::memset, .transfers = {{std::nullopt, {0x1000}, 64}}};
};

TEST_F(CaptureNodesTest, AWorkloadReadsBackAsItWas) {
  const Transfer box = {Surface{0x2000, MemoryKind::pinned, 64, 256}, {0x3000, MemoryKind::device, 32, 128}, 16, 3, 2};
  const Transfer download = {Surface{0x3000}, {0x4000, MemoryKind::pageable}, 4};
  const std::vector<Node> nodes = {memset,
                                   {.after = {{0, EdgeKind::host}}, .stream = 7, .replay = 1, .context = 2},
                                   {.kind = NodeKind::copy,
                                    .after = {{0, EdgeKind::event}, {1, EdgeKind::graph}},
                                    .transfers = {box, download},
                                    .tag = "layer",
                                    .torch_operator = "aten::copy_([4], [4])"},
                                   {.after = {{1, EdgeKind::programmatic}, {2, EdgeKind::stream}}, .launch = 1}};
  for (const Node& node : nodes)
    node.kind == NodeKind::launch ? writer.add({5, "exact"}, launch, {}, UINT64_MAX, 1, &node) : writer.add(node);

  const CaptureReader reader(folder.path());
  EXPECT_EQ(reader.workload().nodes, nodes);
  EXPECT_EQ(reader.workload().gpu.value().name, "a GPU");
  EXPECT_EQ(reader.workload().gpu.value().sms, 114);
  ASSERT_EQ(reader.size(), 2);
  EXPECT_TRUE(reader.snapshot(1).regions[0].content.view() == launch.regions[0].content.view());
}

TEST_F(CaptureNodesTest, ALaunchWithoutAPlaceFollowsTheNodeBefore) {
  writer.add(memset);
  writer.add({1, "exact"}, launch, {});
  EXPECT_EQ(CaptureReader(folder.path()).workload().nodes.at(1).after, (std::vector<Edge>{{0, EdgeKind::stream}}));
}

TEST_F(CaptureNodesTest, CopiesAloneAreACaptureUntilTheBudgetEnds) {
  EXPECT_TRUE(writer.add(memset));
  EXPECT_FALSE(writer.add(memset, 10));
  EXPECT_FALSE(writer.add(memset));
  EXPECT_EQ(CaptureReader(folder.path()).workload().nodes, std::vector<Node>{memset});
}

TEST_F(CaptureNodesTest, FormatOneIsOneStreamOnNoNamedGpuAndTakesNoCopies) {
  const CaptureReader reader("tests/data/stored/capture-1");
  EXPECT_FALSE(reader.records_order());
  EXPECT_FALSE(reader.workload().gpu);
  EXPECT_EQ(reader.workload().nodes, launches_on_one_stream(3).nodes);
  EXPECT_THAT(input_error_of([&] { CaptureWriter(folder.path() / "old", "a GPU").add(memset); }),
              HasSubstr("format 2"));
}

TEST_F(CaptureNodesTest, DamageIsNamed) {
  const std::string to = R"("to":{"address":"0x10","memory":"device"})";
  const std::string fill = R"({"memset":[{)" + to + R"(,"row_bytes":4}])";
  EXPECT_THAT(error_of_line(fill + R"(,"waits_for":[[0,"stream"]]})"), HasSubstr("edges from earlier nodes"));
  EXPECT_THAT(error_of_line(fill + R"(,"waits_for":[[0,"luck"]]})"), HasSubstr("line 2: 'waits_for' must be a list"));
  EXPECT_THAT(error_of_line(fill + "}\n" + fill + R"(,"waits_for":[[0,"programmatic"]]})"),
              HasSubstr("only between launches"));
  EXPECT_THAT(error_of_line(R"({"copy":[]})"), HasSubstr("at least one transfer"));
  EXPECT_THAT(error_of_line(R"({"copy":[{)" + to + R"(,"row_bytes":4}]})"), HasSubstr("'from'"));
  EXPECT_THAT(error_of_line(R"({"memset":[{)" + to + R"(,"row_bytes":0}]})"), HasSubstr("not empty"));
  EXPECT_THAT(error_of_line(R"({"memset":[{)" + to + R"(,"row_bytes":4294967296,"rows":4294967296}]})"),
              HasSubstr("at most 1 TiB"));
  EXPECT_THAT(error_of_line(R"({"memset":[{"to":{"address":"0x10","memory":"disk"},"row_bytes":4}]})"),
              HasSubstr("device, pinned or pageable"));
  EXPECT_THAT(error_of_line(R"({"memset":[{"to":{"address":"0xfffffffffffffffe","memory":"device"},"row_bytes":4}]})"),
              HasSubstr("within the address space"));
}

TEST(StoredCapture, FormatTwoKeepsItsWorkloadAndOmissions) {
  const Path process = "tests/data/stored/capture-2/process-1";
  const CaptureReader reader(process / "gpu-0");
  const Workload workload = reader.workload();
  std::vector<std::string> described;
  for (const Node& node : workload.nodes) {
    std::string& text =
        described.emplace_back(fmt::format("{} of {} bytes, stream {}, replay {}, context {}", name_of(node.kind),
                                           node.bytes(), node.stream, node.replay, node.context));
    for (const Edge& edge : node.after) text += fmt::format(", {}:{}", name_of(edge.kind), edge.from);
  }
  EXPECT_THAT(described, testing::ElementsAre("copy of 4 bytes, stream 1, replay 0, context 0",
                                              "launch of 0 bytes, stream 1, replay 0, context 0, stream:0",
                                              "copy of 48 bytes, stream 8, replay 0, context 0, event:1",
                                              "memset of 32 bytes, stream 8, replay 1, context 0, stream:2",
                                              "launch of 0 bytes, stream 8, replay 1, context 0, graph:3",
                                              "launch of 0 bytes, stream 8, replay 1, context 0, programmatic:4",
                                              "launch of 0 bytes, stream 100, replay 0, context 1, host:5"));
  EXPECT_EQ(workload.gpu.value().sms, 114);
  EXPECT_EQ(workload.nodes.at(2).transfers.at(0).source.value().memory, MemoryKind::pinned);
  EXPECT_EQ(reader.snapshot(1).header.torch_operator, "aten::mm([4, 8], [8, 2])");
  EXPECT_EQ(reader.snapshot(3).header.sms, 16);
  EXPECT_EQ(reader.snapshot(3).header.host_memory.at(0).bytes, 4096);
  EXPECT_EQ(read_omissions(process), (Omissions{{"host functions in streams or graphs, whose time is left out", 1},
                                                {"launches skipped: past the limit on launches", 1}}));
}

}  // namespace
}  // namespace warpglass
