#include "model/sm/decode/register_use.h"

#include <bitset>

#include "model/sm/decode/instruction_costs.h"

namespace warpglass {
namespace {

bool is_real_register(const Operand& operand) { return operand.is(OperandKind::reg) && operand.index != kZeroRegister; }

RegisterRange range_from(uint8_t first, uint32_t count) {
  return {first, static_cast<uint8_t>(std::min<uint32_t>(count, kZeroRegister - first))};
}

uint32_t result_registers(const Instruction& instruction) {
  switch (instruction.op_class) {
    case OpClass::load:
    case OpClass::atomic:
    case OpClass::constant_load:
      if (instruction.mnemonic == "LDSM") return instruction.has("4") ? 4 : instruction.has("2") ? 2 : 1;
      return divide_up(instruction.access_bytes(), 4U);
    case OpClass::mma: {
      const MatrixShape shape = matrix_shape_of(instruction);
      const uint32_t bytes = shape.input_bits == 64 ? 8 : instruction.has("F16") && !instruction.has("F32") ? 2 : 4;
      return std::max(1U, shape.m * shape.n * bytes / kLineBytes);
    }
    case OpClass::wgmma:
      return 0;  // guarded by its group, not by its registers
    default:
      return instruction.op_class == OpClass::fp64 || instruction.has("WIDE") ? 2 : 1;
  }
}

}  // namespace

void find_register_ranges(const Instruction& instruction, TimedInstruction& timed) {
  const std::vector<Operand>& operands = instruction.operands;
  if (!operands.empty() && is_real_register(operands[0]))
    timed.result = range_from(operands[0].index, result_registers(instruction));
  const uint32_t width = instruction.op_class == OpClass::store ? divide_up(instruction.access_bytes(), 4U)
                         : instruction.op_class == OpClass::fp64 || instruction.op_class == OpClass::mma ? 2
                                                                                                         : 1;
  size_t count = 0;
  for (size_t i = 1; i < operands.size() && count < timed.sources.size(); ++i) {
    // A store's first source is its address.
    const bool is_address = instruction.op_class == OpClass::store && i == 1;
    if (is_real_register(operands[i])) timed.sources[count++] = range_from(operands[i].index, is_address ? 1 : width);
  }
}

// The registers of A, B and C alternate between the banks. A reuse flag keeps a whole fragment.
void OperandCache::count_fragment_reads(const Instruction& instruction, TimedInstruction& timed) {
  if (instruction.operands.size() <= kSlots) return;
  const MatrixShape shape = matrix_shape_of(instruction);
  const auto registers_for = [&](uint32_t rows) { return rows * shape.k * shape.input_bits / (8 * kLineBytes); };
  const std::array<uint32_t, kSlots> registers = {registers_for(shape.m) / (shape.sparse ? 2 : 1),
                                                  registers_for(shape.n), result_registers(instruction)};
  uint32_t all = 0, not_kept = 0;
  for (int slot = 0; slot < kSlots; ++slot) {
    const Operand& fragment = instruction.operands[slot + 1];
    if (!is_real_register(fragment)) continue;
    uint8_t& kept = kept_[fragment.index & 1][slot];
    all += registers[slot];
    not_kept += kept == fragment.index ? 0 : registers[slot];
    kept = (instruction.control.reuse >> slot & 1) != 0 ? fragment.index : kZeroRegister;
  }
  // Its last reads hold up no other instruction. Faster tensor cores are taken to have ports wide enough for them.
  const auto turns = [&](uint32_t count) { return std::clamp<uint32_t>(divide_up(count, 2U), 1, timed.interval) - 1; };
  timed.bank_reads[0].fill(turns(all));
  timed.bank_reads[1].fill(turns(not_kept));
}

void OperandCache::count_reads(const Instruction& instruction, TimedInstruction& timed) {
  const auto take_both_banks = [&](uint8_t turns) { timed.bank_reads = {{{turns, turns}, {turns, turns}}}; };
  // Instructions without a fixed latency read and write their registers late, which costs the others about a turn.
  if (is_of_kind<PipeKind::queued, PipeKind::memory>(timed.pipe) || timed.action == Action::constant_load)
    take_both_banks(1);
  if (timed.action == Action::mma) return count_fragment_reads(instruction, timed);
  if (!is_of_kind<PipeKind::arithmetic>(timed.pipe)) return;
  if (has_wide_product(instruction)) take_both_banks(wide_product_cycles_);
  std::array<const Operand*, kSlots> sources = {};
  int count = 0;
  for (size_t i = 0; i < instruction.operands.size() && count < kSlots; ++i) {
    const Operand& operand = instruction.operands[i];
    const bool is_result =
        i == 0 || (i == 1 && instruction.mnemonic == "LOP3" && instruction.operands[0].is_predicate());
    if (!is_result && !operand.is_predicate()) sources[count++] = &operand;
  }
  std::bitset<kZeroRegister + 1> was_read;
  for (int slot = 0; slot < count; ++slot) {
    if (!is_real_register(*sources[slot])) continue;
    // A second source that is the last may sit in either of the two later slots.
    const bool keep = (instruction.control.reuse >> slot & (slot == 1 && count == 2 ? 3 : 1)) != 0;
    const bool wide = timed.pipe == Pipe::fp64 || (slot == 2 && instruction.has("WIDE"));
    for (int index = sources[slot]->index; index <= sources[slot]->index + (wide ? 1 : 0); ++index) {
      uint8_t& kept = kept_[index & 1][slot];
      const bool is_repeated = was_read[index];
      was_read[index] = true;
      timed.bank_reads[0][index & 1] += is_repeated ? 0 : 1;
      timed.bank_reads[1][index & 1] += is_repeated || kept == index ? 0 : 1;
      kept = keep ? index : kZeroRegister;
    }
  }
}

}  // namespace warpglass
