// Binds what warp_access.cpp executes.
#include "emu/memory/warp_access.h"

namespace warpglass::emu {

AddressOperand AddressOperand::take(Binder& binder, bool wide) {
  AddressOperand address = {.wide = wide, .wide_base = wide && !binder.take_suffix(0, "U32")};
  if (wide) binder.take_suffix(0, "64");
  if (!wide) {
    address.scale_shift = binder.take_suffix(0, "X4")    ? 2
                          : binder.take_suffix(0, "X8")  ? 3
                          : binder.take_suffix(0, "X16") ? 4
                                                         : 0;
  }
  const Operand operand = binder.take_operand(OperandKind::address);
  binder.set_steering(true);
  address.base = binder.base_of(operand, address.wide_base ? 2 : 1);
  address.uniform = binder.uniform_base_of(operand, wide ? 2 : 1);
  binder.set_steering(false);
  address.offset = operand.value;
  return address;
}

uint8_t spaces_of(Space space) {
  switch (space) {
    case Space::global:
      return MemoryUse::kGlobal;
    case Space::local:
      return MemoryUse::kLocal;
    case Space::generic:
      return MemoryUse::kGlobal | MemoryUse::kShared | MemoryUse::kLocal;
    default:
      return MemoryUse::kShared;
  }
}

MemoryOperand take_access_modifiers(Binder& binder, bool reads, bool writes) {
  const Space space = binder.instruction().space;
  MemoryUse& use = binder.facts().memory;
  use.reads |= reads ? spaces_of(space) : 0;
  use.writes |= writes ? spaces_of(space) : 0;
  binder.facts().lane_local = true;
  if (space == Space::global || space == Space::generic) {
    binder.choose("E");
    use.strong = binder.choose("STRONG MMIO", -1) >= 0;
    use.gpu_scope = binder.choose("GPU SYS CTA SM", -1) <= 1 && use.strong;
    binder.ignore("CONSTANT PRIVATE LTC64B LTC128B LTC256B");
  }
  binder.ignore("EF EN EL EU LU NA");
  return {.space = space,
          .bytes = static_cast<uint8_t>(binder.instruction().access_bytes()),
          .reads = reads,
          .writes = writes};
}

}  // namespace warpglass::emu
