// Which registers an instruction reads and writes.
#pragma once

#include "model/sm/decode/timed_program.h"

namespace warpglass {

// For the dependence rule of traces without control bits: the first operand is written, and the others are read.
void find_register_ranges(const Instruction& instruction, TimedInstruction& timed);

// Follows the reuse flags through a program in order. It keeps one register for each bank and source slot.
class OperandCache {
 public:
  explicit OperandCache(uint8_t wide_product_cycles) : wide_product_cycles_(wide_product_cycles) {}

  void count_reads(const Instruction& instruction, TimedInstruction& timed);

 private:
  static constexpr int kSlots = 3;

  void count_fragment_reads(const Instruction& instruction, TimedInstruction& timed);

  const uint8_t wide_product_cycles_;
  std::array<std::array<uint8_t, kSlots>, 2> kept_ = {
      {{kZeroRegister, kZeroRegister, kZeroRegister}, {kZeroRegister, kZeroRegister, kZeroRegister}}};
};

}  // namespace warpglass
