#include "emu/memory/operand_sample.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "emu/emulator.h"
#include "gpu/gpu_file.h"
#include "trace/trace_reader.h"

namespace warpglass {
namespace {

enum class Fill : uint8_t { zeros, constant, random_bits };

// Of a stored launch whose regions are filled anew. The last fill holds for all further regions.
OperandStatistics operands_after(const char* launch, const std::vector<Fill>& fills, EmulationOptions options = {}) {
  Snapshot snapshot = read_snapshot(Path("tests/data/launches") / launch);
  std::mt19937 bits(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c)
  for (size_t index = 0; index < snapshot.regions.size(); ++index) {
    const Fill fill = fills[std::min(index, fills.size() - 1)];
    for (char& byte : snapshot.regions[index].content.span())
      byte = static_cast<char>(fill == Fill::random_bits ? bits() : fill == Fill::constant ? 0x3c : 0);
  }
  const TemporaryFolder folder;
  options.trace_path = folder.path() / "trace";
  emulate(snapshot, load_gpu("h100"), options);
  return TraceFile(*options.trace_path).info().header.operands.value();
}

TEST(OperandSample, TellsZerosConstantsAndRandomBitsApart) {
  const OperandStatistics zeros = operands_after("saxpy", {Fill::zeros});
  const OperandStatistics constant = operands_after("saxpy", {Fill::constant});
  EXPECT_EQ(std::pair(zeros.toggle_rate, zeros.zero_share), std::pair(0.0, 1.0));
  EXPECT_EQ(std::pair(constant.toggle_rate, constant.zero_share), std::pair(0.0, 0.0));
  EXPECT_NEAR(operands_after("saxpy", {Fill::random_bits}).toggle_rate, 0.5, 0.01);
}

TEST(OperandSample, SeesAnArrayThatIsOverwrittenAsItWas) {
  for (const bool needs_output : {false, true}) {
    const OperandStatistics operands =
        operands_after("saxpy", {Fill::random_bits, Fill::zeros}, {.needs_output = needs_output});
    EXPECT_NEAR(operands.toggle_rate, 0.25, 0.03);
    EXPECT_NEAR(operands.zero_share, 0.5, 0.05);
  }
}

TEST(OperandSample, SeesWhatTmaLoads) {
  EXPECT_NEAR(operands_after("bulk_copy", {Fill::random_bits}, {.needs_output = false}).toggle_rate, 0.5, 0.01);
}

TEST(OperandSample, DoesNotDependOnTheOrderOfLoads) {
  emu::OperandSample rising, falling;
  constexpr Address kLines = 10000;
  for (Address line = 0; line < kLines; ++line) {
    rising.note(line * kLineBytes);
    falling.note((kLines - 1 - line) * kLineBytes + 4);
  }
  EXPECT_EQ(rising.lines(), falling.lines());
  EXPECT_GT(rising.lines().back(), 0.9 * kLines * kLineBytes);
}

}  // namespace
}  // namespace warpglass
