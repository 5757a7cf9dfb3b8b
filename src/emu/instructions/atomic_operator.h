// What an atomic or a reduction does to one element of memory.
#pragma once

#include <cstdint>

#include "emu/bind/binder.h"

namespace warpglass::emu {

enum class ElementType : uint8_t { u32, s32, u64, s64, f16, bf16, f32, f32_flushing, f64, bits128 };

// In the order of the modifiers "ADD MIN MAX INC DEC AND OR XOR EXCH CAS".
enum class AtomicOperation : uint8_t { add, min, max, increment, decrement, bit_and, bit_or, bit_xor, exchange, swap };

struct AtomicOperator {
  AtomicOperation operation = AtomicOperation::add;
  ElementType type = ElementType::u32;
  uint8_t bytes = 4;  // of one lane's operand, which may be a vector of elements

  uint32_t element_bytes() const;
  bool is_float() const { return type >= ElementType::f16 && type <= ElementType::f64; }

  // Updates `length` bytes of memory with as many of `operand`. A swap compares with `operand` and stores
  // `replacement`.
  void apply(char* memory, const char* operand, uint32_t length, const char* replacement = nullptr) const;
};

AtomicOperation take_atomic_operation(Binder& binder);
// Takes the modifiers that name the operation and the type.
AtomicOperator take_atomic_operator(Binder& binder);

}  // namespace warpglass::emu
