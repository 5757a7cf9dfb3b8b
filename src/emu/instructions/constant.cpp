// Loads from the constant banks.
#include <atomic>
#include <cstring>

#include "base/error.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/lane_data.h"

namespace warpglass::emu {
namespace {

constexpr uint32_t kBankOffsetMask = 0xffff;

// What lies past the end of a bank reads as zero.
uint64_t read_constant(const std::string* bank, uint32_t offset, uint32_t bytes) {
  uint64_t value = 0;
  if (bank != nullptr && offset < bank->size()) bank->copy(reinterpret_cast<char*>(&value), bytes, offset);
  return value;
}

void note_indexed_loads(std::span<uint8_t> widths, const Lanes& addresses, LaneMask lanes, uint8_t bytes) {
  for_each_bit(widths.empty() ? 0 : lanes, [&](int lane) {
    if (addresses[lane] >= widths.size()) return;
    const std::atomic_ref width(widths[addresses[lane]]);
    if ((width.load(std::memory_order_relaxed) & bytes) == 0) width.fetch_or(bytes, std::memory_order_relaxed);
  });
}

void bind_fixed_constant(Binder& binder, ResultRegisters result, LaneData data, uint64_t value) {
  if (data.bytes == 8) {
    return binder.run(
        [=](Registers& registers, LaneMask lanes) { Result<uint64_t>{result}.broadcast(registers, value, lanes); });
  }
  binder.run([result, word = data.extend(value)](Registers& registers, LaneMask lanes) {
    Result<uint32_t>{result}.broadcast(registers, word, lanes);
  });
}

void bind_constant_load(Binder& binder) {
  const LaneData data = LaneData::take(binder);
  if (data.bytes > 8) binder.reject("unknown modifier .128");
  const ResultRegisters result = binder.result_registers(data.registers());
  const Operand operand = binder.take_operand(OperandKind::constant);
  const std::string* const bank = binder.constant_bank(operand.index);
  binder.facts().lane_local = true;
  if (operand.base == kZeroRegister && operand.uniform_base == kZeroUniformRegister && bank != nullptr)
    return bind_fixed_constant(binder, result, data, read_constant(bank, operand.value & kBankOffsetMask, data.bytes));

  const bool recorded = binder.instruction().op_class == OpClass::constant_load;
  binder.set_steering(recorded);
  const AddressOperand address = {binder.base_of(operand, 1), binder.uniform_base_of(operand, 1), operand.value};
  binder.run_on_warp([=, number = uint32_t{operand.index}](Warp& warp, LaneMask lanes, const Op& op) {
    if (bank == nullptr) throw KernelError("the snapshot lacks constant bank {}", number);
    Lanes addresses;
    for (int lane = 0; lane < kWarpLanes; ++lane)
      addresses[lane] = number << 16 | (address.of_lane(warp, lane) & kBankOffsetMask);
    if (recorded) warp.recorder->add_access(Space::constant, lanes, addresses.data());
    if (!op.performs) return;
    note_indexed_loads(warp.cluster->launch.indexed_loads, addresses, lanes, data.bytes);
    Output<uint64_t> values;
    uint64_t value = 0;
    for (int lane = 0; lane < kWarpLanes; ++lane) {
      if (lane == 0 || addresses[lane] != addresses[lane - 1])
        value = read_constant(bank, addresses[lane] & kBankOffsetMask, data.bytes);
      values.set(lane, data.bytes == 8 ? value : data.extend(value));
    }
    for (int index = 0; index < data.registers(); ++index) result.write(warp, index, values.planes[index], lanes);
  });
}

}  // namespace

InstructionRows constant_instructions() { return {{"LDC ULDC", bind_constant_load}}; }

}  // namespace warpglass::emu
