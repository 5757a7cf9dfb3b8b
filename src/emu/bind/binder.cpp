#include "emu/bind/binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "base/text.h"
#include "emu/bind/kernel.h"

namespace warpglass::emu {
namespace {

constexpr size_t kMostModifiers = 32;

// The position of a word among others separated by blanks, or -1.
int position_in(std::string_view words, std::string_view word) {
  for (int position = 0; !words.empty(); ++position) {
    const size_t length = std::min(words.find(' '), words.size());
    if (words.substr(0, length) == word) return position;
    words.remove_prefix(std::min(length + 1, words.size()));
  }
  return -1;
}

bool is_register(const Operand& operand) {
  return operand.is(OperandKind::reg) || operand.is(OperandKind::uniform_reg);
}

bool is_zero_register(const Operand& operand) {
  return operand.index == (operand.is(OperandKind::reg) ? kZeroRegister : kZeroUniformRegister);
}

Decoration decoration_of(const Operand& operand, uint32_t sign_bits) {
  Decoration decoration = {.present = operand.negated || operand.inverted || operand.absolute};
  if (sign_bits != 0) {
    decoration.keep = operand.absolute ? ~sign_bits : ~0U;
    decoration.flip = operand.negated ? sign_bits : 0;
  } else if (decoration.present) {
    decoration.flip = ~0U;
    decoration.flip_low_word = true;
    decoration.increment = operand.negated ? 1 : 0;
  }
  return decoration;
}

struct RoundedHandler {
  Op inner;
  int host_mode;

  static void run(const Op& op, Registers& registers, LaneMask lanes) {
    const auto& self = *static_cast<const RoundedHandler*>(op.closure);
    std::fesetround(self.host_mode);
    self.inner.run(self.inner, registers, lanes);
    std::fesetround(FE_TONEAREST);
  }
};

}  // namespace

Binder::Binder(Kernel& kernel, const Instruction& instruction, Op& op, Facts& facts)
    : kernel_(kernel), instruction_(instruction), op_(op), facts_(facts), operands_(instruction.operands) {
  if (instruction.modifiers.size() > kMostModifiers) reject("too many modifiers");
}

uint32_t Binder::code_size() const { return kernel_.program_.instructions.size(); }

void Binder::reject(const std::string& reason) const { throw Unsupported{reason}; }

bool Binder::take(std::string_view modifier) { return choose(modifier, -1) == 0; }

void Binder::ignore(std::string_view names) {
  while (choose(names, -1) >= 0) continue;
}

int Binder::choose(std::string_view names, int if_absent) {
  for (size_t index = 0; index < instruction_.modifiers.size(); ++index) {
    const int position = (taken_modifiers_ >> index & 1) != 0 ? -1 : position_in(names, instruction_.modifiers[index]);
    if (position < 0) continue;
    taken_modifiers_ |= uint64_t{1} << index;
    return position;
  }
  if (if_absent == kRequired) reject(fmt::format("unknown form: it has none of the modifiers {}", names));
  return if_absent;
}

Operand& Binder::peek(size_t ahead) {
  if (ahead >= remaining()) reject("an operand is missing");
  return operands_[next_ + ahead];
}

void Binder::insert(size_t ahead, std::string_view operand_text) {
  if (ahead > remaining()) reject("an operand is missing");
  operands_.insert(operands_.begin() + next_ + ahead, parse_operand(operand_text));
}

void Binder::erase(size_t ahead) { operands_.erase(operands_.begin() + (&peek(ahead) - operands_.data())); }

bool Binder::take_suffix(size_t ahead, std::string_view suffix) {
  Operand& operand = peek(ahead);
  if (operand.text.empty() || operand.is(OperandKind::name) || !operand.has_suffix(suffix)) return false;
  std::string others;
  for (const std::string_view other : split(operand.text, '.')) {
    if (other != suffix) others.append(others.empty() ? "" : ".").append(other);
  }
  operand.text = others;
  return true;
}

Operand Binder::take_next() {
  const Operand& operand = peek();
  if (!operand.text.empty() && !operand.is(OperandKind::name) && !operand.is(OperandKind::real))
    reject(fmt::format("unknown operand suffix .{}", printable(operand.text)));
  ++next_;
  return operand;
}

Operand Binder::take_operand(OperandKind kind) {
  if (!peek().is(kind)) reject(fmt::format("operand {} is of an unexpected kind", next_ + 1));
  return take_next();
}

Operand Binder::take_register() {
  Operand operand = take_operand(is_register(peek()) ? peek().kind : OperandKind::reg);
  if (operand.negated || operand.inverted || operand.absolute) reject("unexpected sign on a register");
  return operand;
}

int Binder::slot_of(const Operand& name, int count) {
  const bool uniform = name.is(OperandKind::uniform_reg);
  const uint32_t slot = name.index + (uniform ? 1 : kernel_.first_register_slot_);
  if (uniform ? slot + count > kernel_.first_register_slot_ : name.index + count > kZeroRegister + 1)
    reject("an operand runs past the last register");
  kernel_.slots_ = std::max(kernel_.slots_, slot + count);
  return slot;
}

SourceRegisters Binder::registers_of(const Operand& name, int count) {
  if (is_zero_register(name)) return {immediate_plane(0)};
  const int slot = slot_of(name, count);
  sources().add(slot, count);
  return {{slot * sizeof(Lanes), ~uintptr_t{0}}};
}

SourceRegisters Binder::base_of(const Operand& address, int count) {
  return registers_of({.kind = OperandKind::reg, .index = address.base}, count);
}

SourceRegisters Binder::uniform_base_of(const Operand& address, int count) {
  return registers_of({.kind = OperandKind::uniform_reg, .index = address.uniform_base}, count);
}

ResultRegisters Binder::result_registers(int count) {
  const Operand name = take_register();
  if (is_zero_register(name)) return {};
  const int slot = slot_of(name, count);
  facts_.results.add(slot, count);
  return {static_cast<uint16_t>(slot), 1, ones_if(name.is(OperandKind::uniform_reg))};
}

Source<bool> Binder::predicate_source(const Operand& operand) {
  const uint32_t first = operand.is(OperandKind::uniform_predicate) ? Registers::kFirstUniformPredicate : 0;
  return {operand.index == kTruePredicate ? kTruePredicate : first + operand.index, ones_if(operand.inverted)};
}

Source<bool> Binder::take_predicate() {
  const Source<bool> source = predicate_source(take_operand(is_predicate() ? peek().kind : OperandKind::predicate));
  if (source.index != kTruePredicate) sources().add(Places::kFirstPredicate + source.index, 1);
  return source;
}

Result<bool> Binder::take_predicate_result() {
  const Source<bool> named = predicate_source(take_operand(is_predicate() ? peek().kind : OperandKind::predicate));
  if (named.index == kTruePredicate) return {};
  facts_.results.add(Places::kFirstPredicate + named.index, 1);
  return {named.index, ones_if(named.index >= Registers::kFirstUniformPredicate)};
}

const std::string* Binder::constant_bank(int bank) const {
  const auto found = kernel_.banks_.find(bank);
  return found == kernel_.banks_.end() ? nullptr : &found->second;
}

uint64_t Binder::immediate_of(const Operand& operand, int planes, uint32_t sign_bits) {
  if (is_register(operand)) return 0;
  if (operand.is(OperandKind::integer)) return operand.value;
  if (operand.is(OperandKind::real)) {
    if (sign_bits == kSignsOfHalves) take_operand(OperandKind::real);
    return uint64_t{instruction_.immediate_bits()} << (planes == 2 ? 32 : 0);
  }
  if (!operand.is(OperandKind::constant) || operand.base != kZeroRegister ||
      operand.uniform_base != kZeroUniformRegister) {
    reject(fmt::format("operand {} is of an unexpected kind", next_));
  }
  const std::string* const bank = constant_bank(operand.index);
  if (bank == nullptr && !kernel_.banks_.empty()) reject(fmt::format("the snapshot lacks bank {}", operand.index));
  uint64_t value = 0;
  if (bank != nullptr && static_cast<uint64_t>(operand.value) < bank->size())
    bank->copy(reinterpret_cast<char*>(&value), planes * 4, operand.value);
  return value;
}

Plane Binder::immediate_plane(uint32_t value) {
  const Lanes*& plane = kernel_.immediates_[value];
  if (plane == nullptr) {
    auto* const filled = new (allocate(sizeof(Lanes), 64)) Lanes;
    filled->fill(value);
    plane = filled;
  }
  return {reinterpret_cast<uintptr_t>(plane), 0};
}

void Binder::take_source(Plane* planes, int count, Decoration& decoration, uint32_t sign_bits) {
  decoration = decoration_of(peek(), sign_bits);
  if (sign_bits == kSignsOfHalves) {
    take_suffix(0, "H1_H0");
    if (take_suffix(0, "H0_H0")) decoration.halves = Decoration::low_twice;
    if (take_suffix(0, "H1_H1")) decoration.halves = Decoration::high_twice;
    if (take_suffix(0, "H0_NH1")) {
      decoration.halves = Decoration::swapped;
      decoration.flip ^= 0x8000;
    }
    decoration.present |= decoration.halves != Decoration::both;
  }
  const Operand operand = take_next();
  if (sign_bits == 0 ? operand.absolute : operand.inverted) reject("unexpected sign on a register");
  if (is_register(operand) && !is_zero_register(operand)) {
    const Plane first = registers_of(operand, count).first;
    for (int index = 0; index < count; ++index) planes[index] = {first.at + index * sizeof(Lanes), first.in_slots};
    if (!decoration.present) return;
    decoration.scratch = std::exchange(scratch_planes_, scratch_planes_ + count);
    if (scratch_planes_ > Decoration::kScratchPlanes) reject("too many decorated operands");
    return;
  }
  uint64_t value = immediate_of(operand, count, sign_bits);
  if (decoration.present) {
    const Lanes low = {static_cast<uint32_t>(value)};
    const Lanes high = {static_cast<uint32_t>(value >> 32)};
    Lanes folded[2] = {};
    count == 2 ? decoration.apply(low, high, folded) : decoration.apply(low, folded);
    value = folded[0][0] | uint64_t{folded[1][0]} << 32;
    decoration = {};
  }
  for (int index = 0; index < count; ++index) planes[index] = immediate_plane(value >> 32 * index);
}

void* Binder::allocate(size_t bytes, size_t alignment) { return kernel_.closures_.allocate(bytes, alignment); }

void Binder::round(Rounding rounding) {
  constexpr int kHostModes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  if (rounding != Rounding::nearest)
    install(RoundedHandler{op_, kHostModes[static_cast<int>(rounding)]}, &RoundedHandler::run);
}

void Binder::finish() const {
  for (size_t index = 0; index < instruction_.modifiers.size(); ++index) {
    if ((taken_modifiers_ >> index & 1) == 0)
      reject(fmt::format("unknown modifier .{}", printable(instruction_.modifiers[index])));
  }
  if (remaining() != 0) reject(fmt::format("operand {} is not expected", next_ + 1));
}

}  // namespace warpglass::emu
