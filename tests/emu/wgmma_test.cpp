#include <cmath>
#include <cstring>
#include <random>

#include "emu/instructions/float_formats.h"
#include "emu/tensor/workspace.h"
#include "small_launch.h"

namespace warpglass {
namespace {

// Small integers, which every type holds and sums exactly.
int a_element(int row, int k) { return (row * 7 + k * 3) % 5; }
int b_element(int column, int k) { return (column * 5 + k) % 4; }

struct WgmmaCase {
  const char* opcode;  // with {} for N
  int element_bytes;
  uint32_t (*encode)(float);
  float (*decode)(uint32_t);
};

constexpr WgmmaCase kWgmmaCases[] = {
    {"HGMMA.64x{}x16.F32", 2, [](float value) { return emu::to_f16(value); }, emu::float_of},
    {"HGMMA.64x{}x16.F32.BF16", 2, [](float value) { return emu::bits_of(value) >> 16; }, emu::float_of},
    {"HGMMA.64x{}x8.F32.TF32", 4, emu::bits_of, emu::float_of},
    {"QGMMA.64x{}x32.F32.E5M2.E5M2", 1, [](float value) { return emu::to_f16(value) >> 8; }, emu::float_of},
    {"IGMMA.64x{}x32.S8.U8", 1, [](float value) { return static_cast<uint32_t>(value); },
     [](uint32_t bits) { return static_cast<float>(bits); }},
};

// Lays A and B out in lines of `width` bytes, multiplies them, and checks every element.
void expect_product(const WgmmaCase& type, int columns, uint32_t width, bool transposed) {
  constexpr uint32_t kStarts[] = {0x400, 0x2400};
  // Between groups of eight lines and of eight depths (or, unswizzled and along K, chunks).
  const uint32_t line_step = transposed ? 16 * width : std::max(8 * width, 256U);
  const uint32_t depth_step = transposed ? 8 * width : 128;
  const bool swapped = transposed && width != 16;
  std::string code =
      "UMOV UR4, 0x1ffffe\nSYNCS.EXCH.64 URZ, [0x8000], UR4\nUMOV UR6, 0x400\nUMOV UR7, 0x8000\n"
      "UMOV UR5, 0x700\nUBLKCP.S.G [UR6], [UR2], UR5\nBAR.SYNC 0x0\n";
  for (int side = 0; side < 2; ++side) {
    code +=
        fmt::format("UMOV UR{}, {:#x}\nUMOV UR{}, {:#x}\n", 8 + 2 * side,
                    kStarts[side] / 16 | (swapped ? line_step : depth_step) / 16 << 16, 9 + 2 * side,
                    (swapped ? depth_step : line_step) / 16 | (width == 16 ? 0U : 8 - std::countr_zero(width)) << 30);
  }
  code += fmt::format(fmt::runtime(type.opcode), columns) + " R8, gdesc[UR8]" + (transposed ? ".tnspA.tnspB" : "") +
          ", RZ, gsb0\n";
  for (int index = 0; index < columns / 2; ++index)
    code += fmt::format("STG.E [R4.64+{:#x}], R{}\n", 0x8000 + 0x200 * index, 8 + index);
  SmallLaunch launch(code, 128);

  const int depth = 32 / type.element_bytes;
  for (int side = 0; side < 2; ++side) {
    for (int line = 0; line < (side == 0 ? 64 : columns); ++line) {
      for (int k = 0; k < depth; ++k) {
        const uint32_t byte = k * type.element_bytes;
        uint32_t at = kStarts[side] +
                      (transposed ? 2 * line / width * line_step + 2 * line % width + k / 8 * depth_step + k % 8 * width
                                  : line / 8 * line_step + line % 8 * width + byte / width * depth_step + byte % width);
        at ^= at / 128 % (width / 16) * 16;
        const uint32_t bits = type.encode(static_cast<float>(side == 0 ? a_element(line, k) : b_element(line, k)));
        std::memcpy(launch.before.regions[0].content.data() + at - kStarts[0], &bits, type.element_bytes);
      }
    }
  }
  emulate(launch.before, launch.gpu);
  for (int thread = 0; thread < 128; ++thread) {
    for (int index = 0; index < columns / 2; ++index) {
      const int row = thread / 32 * 16 + thread % 32 / 4 + index / 2 % 2 * 8;
      const int column = index / 4 * 8 + thread % 4 * 2 + index % 2;
      int sum = 0;
      for (int k = 0; k < depth; ++k) sum += a_element(row, k) * b_element(column, k);
      ASSERT_EQ(type.decode(launch.word(0x2000 + 128 * index + thread)), sum)
          << type.opcode << ", N " << columns << ", width " << width << ", transposed " << transposed;
    }
  }
}

TEST(Wgmma, MultipliesEveryTypeInEverySwizzle) {
  for (const WgmmaCase& type : kWgmmaCases) {
    for (const uint32_t width : {16, 32, 64, 128}) {
      expect_product(type, 72, width, false);
      if (type.element_bytes == 2) expect_product(type, 72, width, true);
    }
  }
}

TEST(Wgmma, TakesTheNarrowestAndTheWidestShape) {
  expect_product(kWgmmaCases[0], 8, 32, false);
  expect_product(kWgmmaCases[0], 256, 32, false);
}

TEST(TensorCore, ItsVectorPathsFollowTheExactRule) {
  std::mt19937 random(1);
  emu::TensorWorkspace& work = emu::TensorWorkspace::of_this_thread();
  const bool had_avx2 = emu::use_avx2;
  for (int trial = 0; trial < 300; ++trial) {
    // Finite, and of like size, so that sums cancel and carry.
    const auto [type, kept, set] = std::array{std::tuple(emu::TensorType::f16, 0xbfffbfffU, 0U),
                                              std::tuple(emu::TensorType::bf16, 0x83ff83ffU, 0x3c003c00U),
                                              std::tuple(emu::TensorType::e4m3, 0xf7f7f7f7U, 0U)}[trial % 3];
    for (emu::TensorOperand* const operand : {&work.a, &work.b}) {
      for (auto& words : work.packed.words) {
        for (int at = 0; at < 16; ++at) words[at] = (random() & kept) | set;
      }
      operand->decode(work.packed, 16, type);
      ASSERT_TRUE(operand->ordinary);
    }
    std::array<emu::Lanes, 16> slots = {};
    for (int at = 0; at < 4 * kWarpLanes; ++at)
      slots[at / kWarpLanes][at % kWarpLanes] = at % 5 == 0 ? 0 : (random() & 0x87ffffff) | 0x38000000;
    emu::Registers registers = {slots.data()};
    const emu::SourceRegisters c = {{0, ~uintptr_t{0}}};
    for (uint16_t way = 1; way <= 3; ++way) {
      emu::use_avx2 = had_avx2 && way == 1;
      work.a.ordinary = way != 3;
      multiply_accumulate(work.a, 0, work.b, 8, emu::Accumulator::f32, registers, &c,
                          {static_cast<uint16_t>(4 * way), 1});
    }
    emu::use_avx2 = had_avx2;
    for (int index = 0; index < 8; ++index) ASSERT_EQ(slots[4 + index], slots[12 + index % 4]) << "trial " << trial;
  }
}

}  // namespace
}  // namespace warpglass
