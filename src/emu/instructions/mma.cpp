// mma.sync: a matrix product of one warp, with all operands in registers.
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"
#include "emu/tensor/workspace.h"

namespace warpglass::emu {
namespace {

void bind_half_mma(Binder& binder) {
  constexpr int kColumns = 8;
  binder.choose("16816");
  const auto accumulator = static_cast<Accumulator>(binder.choose("F32 F16"));
  const auto type = static_cast<TensorType>(binder.choose("F16 BF16", 0));
  const int accumulator_registers = accumulator == Accumulator::f32 ? 4 : 2;
  const ResultRegisters d = binder.result_registers(accumulator_registers);
  const SourceRegisters a = binder.source_registers(4);
  const SourceRegisters b = binder.source_registers(2);
  const SourceRegisters c = binder.source_registers(accumulator_registers);
  binder.run_scalar([=](Registers& registers, LaneMask) {
    TensorWorkspace& work = TensorWorkspace::of_this_thread();
    pack_a_fragment(registers, a, 4, 0, work.packed);
    work.a.decode(work.packed, kTensorRows, type);
    for (int index = 0; index < 2; ++index) {
      for (int lane = 0; lane < kWarpLanes; ++lane)
        work.packed.words[4 * index + lane % 4][lane / 4] = b.at(registers, index)[lane];
    }
    work.b.decode(work.packed, kColumns, type);
    multiply_accumulate(work.a, 0, work.b, kColumns, accumulator, registers, &c, d);
  });
}

}  // namespace

InstructionRows mma_instructions() { return {{"HMMA", bind_half_mma}}; }

}  // namespace warpglass::emu
