#include <random>

#include "support/errors.h"
#include "support/listing.h"
#include "trace/pattern_hash.h"
#include "trace/trace_reader.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

struct RecordedStep {
  uint32_t index;
  LaneMask active;
  LaneMask executing;
  LaneAddresses addresses;

  bool operator==(const RecordedStep&) const = default;
};

const TraceInfo& small_program() {
  static const TraceInfo info = {
      {.kernel = "a \"quoted\" name", .shape = {.grid = {2}, .block = {32}}, .tag = "layer.0"},
      parse_listing(listing_of("NOP\n@P0 LDG.E R0, [R2] ; stall=3\n@P1 BRA 0x0"), "test")};
  return info;
}

// Strided, repeating, random and scattered addresses under random masks.
std::vector<RecordedStep> random_steps(int count) {
  std::mt19937_64 random(7);
  std::vector<RecordedStep> steps;
  for (int i = 0; i < count; ++i) {
    const LaneMask active = random() % 2 == 0 ? kAllLanes : static_cast<LaneMask>(random()) | 1;
    RecordedStep step = {static_cast<uint32_t>(random() % 3), active, active, {}};
    if (step.index != 0 && random() % 4 == 0) step.executing &= random() % 2 == 0 ? 0 : random();
    const Address base = random() >> (random() % 2 == 0 ? 16 : 40);
    const uint64_t form = random() % 4;
    for_each_bit(step.index == 1 ? step.executing : 0, [&](int lane) {
      step.addresses[lane] = base + (form == 0   ? lane * -8
                                     : form == 1 ? (lane ^ 5) * 128
                                                 : random() >> (form == 2 ? 44 : 20));
    });
    steps.push_back(step);
  }
  return steps;
}

void record(WarpRecorder& warp, const RecordedStep& step) {
  warp.step(step.index, step_words_of(small_program().program.instructions[step.index]), step.active, step.executing);
  if (step.index == 1) warp.add_access(Space::global, step.executing, step.addresses);
}

// The steps go to block 1; block 0 runs nothing.
void write_trace(const Path& path, const std::function<void(WarpRecorder&)>& fill) {
  TraceWriter writer(path);
  BlockRecorder block;
  block.start(1, 1);
  fill(block.warp(0));
  block.finish();
  writer.append(block);
  writer.commit(small_program());
}

void write_steps(const Path& path, const std::vector<RecordedStep>& steps) {
  write_trace(path, [&](WarpRecorder& warp) {
    for (const RecordedStep& step : steps) {
      record(warp, step);
      warp.end_page_if_full();
    }
  });
}

std::vector<RecordedStep> read_steps(const Path& path, uint64_t block_index = 1) {
  const TraceFile trace(path);
  BlockReader block;
  block.open(trace, block_index);
  std::vector<RecordedStep> steps;
  for (WarpReader warp(block, 0); warp.advance();) {
    WarpReader::Step step = warp.take();
    RecordedStep& read = steps.emplace_back(RecordedStep{warp.index(), warp.active(), step.executing, {}});
    if (const auto access = step.payload.take_access())
      for_each_bit(access->lanes(), [&](int lane) { read.addresses[lane] = access->address(lane); });
  }
  return steps;
}

}  // namespace

class TraceFileTest : public testing::Test {
 protected:
  TemporaryFolder folder;
  Path path = folder.path() / "test.wgtrace";
};

TEST_F(TraceFileTest, ReadsBackEveryStepAcrossPages) {
  const std::vector<RecordedStep> steps = random_steps(5000);
  write_steps(path, steps);
  EXPECT_TRUE(read_steps(path) == steps);
  EXPECT_TRUE(read_steps(path, 0).empty());
  const TraceFile trace(path);
  EXPECT_EQ(trace.info().warp_instructions, 5000);
  EXPECT_EQ(trace.info().header.kernel, small_program().header.kernel);
  EXPECT_EQ(trace.info().program.instructions.at(1).control.stall, 3);
}

// The recorder gives these two layouts one key.
TEST_F(TraceFileTest, APatternHashFollowsEachLaneButNotWhereTheArrayLies) {
  const auto hash_at = [&](Address array, LaneAddresses addresses) {
    for (Address& address : addresses) address += array;
    write_steps(path, {{1, kAllLanes, kAllLanes, addresses}});
    return pattern_hash(TraceFile(path));
  };
  const LaneAddresses two_lines = {0, 0, 0, 0, 0, 0, 384, 0, 384};
  const LaneAddresses four_lines = {0, 0, 0, 0, 0, 128, 0, 384, 256};
  EXPECT_EQ(hash_at(0x1000, two_lines), hash_at(0x9000, two_lines));
  EXPECT_NE(hash_at(0x1000, two_lines), hash_at(0x1000, four_lines));
}

TEST_F(TraceFileTest, RewindingErasesSteps) {
  const std::vector<RecordedStep> steps = random_steps(40);
  write_trace(path, [&](WarpRecorder& warp) {
    for (size_t i = 0; i < steps.size(); ++i) {
      const WarpRecorder::Mark mark = warp.mark();
      record(warp, steps[steps.size() - 1 - i]);
      EXPECT_TRUE(warp.rewind(mark));
      record(warp, steps[i]);
    }
  });
  EXPECT_TRUE(read_steps(path) == steps);
}

TEST_F(TraceFileTest, NoDamagedByteGoesUnnoticed) {
  const std::vector<RecordedStep> steps = random_steps(400);
  write_steps(path, steps);
  const std::string whole = read_file(path);
  for (size_t at = 0; at < whole.size(); at += at + 200 < whole.size() ? 97 : 1) {
    std::string damaged = whole;
    damaged[at] ^= 0x04;
    write_file(path, damaged);
    bool same = false;
    const std::string error = input_error_of([&] { same = read_steps(path) == steps; });
    EXPECT_TRUE(same || error.find("test.wgtrace") != std::string::npos) << at;
  }
}

TEST_F(TraceFileTest, ACutFileAndALaterVersionAreNamed) {
  write_steps(path, random_steps(10));
  std::string bytes = read_file(path);
  write_file(path, bytes.substr(0, bytes.size() / 2));
  EXPECT_THAT(input_error_of([&] { read_steps(path); }), HasSubstr("cut short"));
  bytes[kTraceMagic.size()] = 9;
  write_file(path, bytes);
  EXPECT_THAT(input_error_of([&] { read_steps(path); }), HasSubstr("trace format 9"));
}

}  // namespace warpglass
