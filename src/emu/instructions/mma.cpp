// mma.sync: a matrix product of one warp, with all operands in registers.
#include <cmath>

#include "emu/bind/binder.h"
#include "emu/instructions/float_formats.h"
#include "emu/instructions/instruction_set.h"
#include "emu/tensor/sparse.h"
#include "emu/tensor/workspace.h"

namespace warpglass::emu {
namespace {

constexpr int kMmaColumns = 8;

struct MmaForm {
  TensorType a_type;
  TensorType b_type;
  Accumulator accumulator;
  int rows;
  int b_registers;  // each holds 16 bytes of every column
};

// Fragments that are not as deep as the tensor core are filled up with zeros, which change no sum.
void pack_b_fragment(const Registers& registers, SourceRegisters b, int first, int count, PackedMatrix& into) {
  for (int index = 0; index < 2; ++index) {
    const Lanes words = first + index < count ? b.at(registers, first + index) : Lanes{};
    for (int lane = 0; lane < kWarpLanes; ++lane) into.words[4 * index + lane % 4][lane / 4] = words[lane];
  }
}

void bind_mma_operands(Binder& binder, const MmaForm form) {
  const bool sparse = binder.take("SP");
  const int a_count = form.b_registers * form.rows / (sparse ? 16 : 8);
  if (a_count < (sparse ? 2 : 1) || a_count > 4 || (sparse && form.rows != kTensorRows)) binder.reject("unknown shape");
  const int c_count = form.rows == 8 || form.accumulator == Accumulator::f16 ? 2 : 4;
  binder.take_suffix(1, "ROW");
  binder.take_suffix(2, "COL");
  const ResultRegisters d = binder.result_registers(c_count);
  const SourceRegisters a = binder.source_registers(a_count);
  const SourceRegisters b = binder.source_registers(form.b_registers);
  const SourceRegisters c = binder.source_registers(c_count);
  const SourceRegisters metadata = sparse ? binder.source_registers(1) : SourceRegisters();
  const int selector = sparse ? binder.take_integer() : 0;
  binder.run_scalar([=](Registers& registers, LaneMask) {
    TensorWorkspace& work = TensorWorkspace::of_this_thread();
    pack_a_fragment(registers, a, a_count, 0, work.packed);
    work.a.decode(work.packed, kTensorRows, form.a_type);
    pack_b_fragment(registers, b, 0, form.b_registers, work.packed);
    if (sparse) {
      pack_b_fragment(registers, b, 2, form.b_registers, work.deeper);
      const SparsePattern pattern = sparse_pattern(metadata.at(registers, 0), form.a_type, a_count / 2, selector);
      return multiply_sparse(work, 0, pattern, {form.b_type, kMmaColumns, false}, form.accumulator, registers, &c, d);
    }
    work.b.decode(work.packed, kMmaColumns, form.b_type);
    if (form.rows == kTensorRows)
      return multiply_accumulate(work.a, 0, work.b, kMmaColumns, form.accumulator, registers, &c, d);
    Lanes tile[4] = {c.at(registers, 0), c.at(registers, 1)};
    Registers padded = {tile};
    const SourceRegisters padded_c = {{0, ~uintptr_t{0}}};
    multiply_accumulate(work.a, 0, work.b, kMmaColumns, form.accumulator, padded, &padded_c, {0, 1});
    for (int index = 0; index < 2; ++index) d.write(registers, index, tile[index], kAllLanes);
  });
}

void bind_float_mma(Binder& binder) {
  const int depth = 4 << binder.choose("1684 1688 16816 16832");
  const auto accumulator = static_cast<Accumulator>(binder.choose("F32 F16"));
  const auto type = static_cast<TensorType>(binder.choose("F16 BF16 TF32", 0));
  bind_mma_operands(binder, {type, type, accumulator, kTensorRows, depth / (type == TensorType::tf32 ? 4 : 8)});
}

void bind_integer_mma(Binder& binder) {
  const int shape = binder.choose("8816 16816 16832 16864");
  const TensorType a_type = binder.choose("S8 U8") == 0 ? TensorType::s8 : TensorType::u8;
  const TensorType b_type = binder.choose("S8 U8") == 0 ? TensorType::s8 : TensorType::u8;
  const Accumulator accumulator = binder.take("SAT") ? Accumulator::s32_saturating : Accumulator::s32;
  bind_mma_operands(binder, {a_type, b_type, accumulator, shape == 0 ? 8 : 16, 1 << std::max(shape - 1, 0)});
}

void bind_bit_mma(Binder& binder) {
  const int shape = binder.choose("88128 168128 168256");
  binder.choose("AND");
  binder.choose("POPC");
  bind_mma_operands(binder,
                    {TensorType::b1, TensorType::b1, Accumulator::s32, shape == 0 ? 8 : 16, shape == 2 ? 2 : 1});
}

struct DoubleFragment {
  uint64_t flip;
  SourceRegisters first;

  DoubleFragment(Binder& binder, int doubles)
      : flip(std::exchange(binder.peek().negated, false) ? uint64_t{1} << 63 : 0),
        first(binder.source_registers(2 * doubles)) {}

  double at(const Registers& registers, int index, int lane) const {
    const uint64_t high = first.at(registers, 2 * index + 1)[lane];
    return std::bit_cast<double>((high << 32 | first.at(registers, 2 * index)[lane]) ^ flip);
  }
};

// A chain of fused multiply-adds along K.
void bind_double_mma(Binder& binder) {
  const int shape = binder.choose("8x8x4 16x8x4 16x8x8 16x8x16");
  const int row_groups = shape == 0 ? 1 : 2;
  const int steps = 1 << std::max(shape - 1, 0);
  const ResultRegisters d = binder.result_registers(4 * row_groups);
  const DoubleFragment a(binder, row_groups * steps);
  const DoubleFragment b(binder, steps);
  const DoubleFragment c(binder, 2 * row_groups);
  binder.run([=](Registers& registers, LaneMask) {
    Output<double> sums[4];
    for (int index = 0; index < 2 * row_groups; ++index) {
      for (int lane = 0; lane < kWarpLanes; ++lane) {
        double sum = c.at(registers, index, lane);
        for (int k = 0; k < 4 * steps; ++k) {
          const double left = a.at(registers, k / 4 * row_groups + index / 2, lane / 4 * 4 + k % 4);
          const double right = b.at(registers, k / 4, (lane % 4 * 2 + index % 2) * 4 + k % 4);
          sum = with_nan_of(std::fma(left, right, sum), left, right, sum);
        }
        sums[index].set(lane, sum);
      }
    }
    for (int plane = 0; plane < 4 * row_groups; ++plane)
      d.write(registers, plane, sums[plane / 2].planes[plane % 2], kAllLanes);
  });
  binder.round(binder.take_rounding());
}

}  // namespace

InstructionRows mma_instructions() {
  return {{"HMMA", bind_float_mma}, {"IMMA", bind_integer_mma}, {"BMMA", bind_bit_mma}, {"DMMA", bind_double_mma}};
}

}  // namespace warpglass::emu
