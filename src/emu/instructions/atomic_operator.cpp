#include "emu/instructions/atomic_operator.h"

#include <cmath>
#include <cstring>

#include "emu/instructions/compare.h"
#include "emu/instructions/float_formats.h"

namespace warpglass::emu {
namespace {

template <class T, class Combine>
void combine_elements(char* memory, const char* operand, uint32_t length, Combine combine) {
  for (uint32_t at = 0; at < length; at += sizeof(T)) {
    T old;
    T value;
    std::memcpy(&old, memory + at, sizeof old);
    std::memcpy(&value, operand + at, sizeof value);
    const T result = combine(old, value);
    std::memcpy(memory + at, &result, sizeof result);
  }
}

template <class T>
T combine_integers(AtomicOperation operation, T old, T value) {
  using Unsigned = std::make_unsigned_t<T>;
  switch (operation) {
    case AtomicOperation::min:
      return std::min(old, value);
    case AtomicOperation::max:
      return std::max(old, value);
    case AtomicOperation::increment:
      return old >= value ? 0 : old + 1;
    case AtomicOperation::decrement:
      return old == 0 || old > value ? value : static_cast<Unsigned>(old) - 1;
    case AtomicOperation::bit_and:
      return old & value;
    case AtomicOperation::bit_or:
      return old | value;
    case AtomicOperation::bit_xor:
      return old ^ value;
    default:
      return static_cast<Unsigned>(old) + static_cast<Unsigned>(value);
  }
}

template <class T>
void apply_to_integers(AtomicOperation operation, char* memory, const char* operand, uint32_t length) {
  combine_elements<T>(memory, operand, length, [=](T old, T value) { return combine_integers(operation, old, value); });
}

float combine_floats(AtomicOperation operation, float old, float value) {
  if (operation == AtomicOperation::add) return canonical(old + value);
  return float_of(pick_extreme(bits_of(old), ones_if(is_nan(old)), bits_of(value), ones_if(is_nan(value)),
                               operation == AtomicOperation::min, 0));
}

// Unlike DADD, this hands a NaN on as it is.
double add_doubles(double old, double value) {
  return std::isnan(value) ? value : std::isnan(old) ? old : with_nan_of(old + value, 0, 0, 0);
}

}  // namespace

uint32_t AtomicOperator::element_bytes() const {
  constexpr uint8_t kBytes[] = {4, 4, 8, 8, 2, 2, 4, 4, 8, 16};
  return kBytes[static_cast<int>(type)];
}

void AtomicOperator::apply(char* memory, const char* operand, uint32_t length, const char* replacement) const {
  if (operation == AtomicOperation::exchange) {
    std::memcpy(memory, operand, length);
    return;
  }
  if (operation == AtomicOperation::swap) {
    if (std::memcmp(memory, operand, length) == 0) std::memcpy(memory, replacement, length);
    return;
  }
  const auto floats = [this](float old, float value) { return combine_floats(operation, old, value); };
  switch (type) {
    case ElementType::u32:
      return apply_to_integers<uint32_t>(operation, memory, operand, length);
    case ElementType::s32:
      return apply_to_integers<int32_t>(operation, memory, operand, length);
    case ElementType::s64:
      return apply_to_integers<int64_t>(operation, memory, operand, length);
    case ElementType::f16:
      return combine_elements<uint16_t>(
          memory, operand, length, [=](uint16_t a, uint16_t b) { return to_f16(floats(from_f16(a), from_f16(b))); });
    case ElementType::bf16:
      return combine_elements<uint16_t>(
          memory, operand, length, [=](uint16_t a, uint16_t b) { return to_bf16(floats(from_bf16(a), from_bf16(b))); });
    case ElementType::f32:
      return combine_elements<float>(memory, operand, length, floats);
    case ElementType::f32_flushing:
      return combine_elements<float>(memory, operand, length, [=](float a, float b) {
        return flush_denormal(floats(flush_denormal(a), flush_denormal(b)));
      });
    case ElementType::f64:
      return combine_elements<double>(memory, operand, length, add_doubles);
    default:
      return apply_to_integers<uint64_t>(operation, memory, operand, length);
  }
}

AtomicOperation take_atomic_operation(Binder& binder) {
  return static_cast<AtomicOperation>(binder.choose("ADD MIN MAX INC DEC AND OR XOR EXCH CAS"));
}

AtomicOperator take_atomic_operator(Binder& binder) {
  using enum ElementType;
  constexpr std::pair<ElementType, uint8_t> kTypes[] = {
      {u32, 4},  {u32, 4},  {s32, 4},  {u64, 8},  {u64, 8},   {s64, 8}, {bits128, 16}, {f16, 2},  {f16, 4}, {f16, 8},
      {f16, 16}, {bf16, 2}, {bf16, 4}, {bf16, 8}, {bf16, 16}, {f32, 4}, {f32, 8},      {f32, 16}, {f64, 8}};
  const AtomicOperation operation = binder.take("CAST") ? AtomicOperation::swap : take_atomic_operation(binder);
  const auto [type, bytes] = kTypes[binder.choose(
      "32 U32 S32 64 U64 S64 128 F16 F16x2 F16x4 F16x8 BF16 BF16x2 BF16x4 BF16x8 F32 F32x2 F32x4 F64", 0)];
  binder.ignore("RN");
  return {operation, binder.take("FTZ") && type == f32 ? f32_flushing : type, bytes};
}

}  // namespace warpglass::emu
