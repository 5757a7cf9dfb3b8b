// The way from an address operand to each lane's bytes: spaces, bounds, alignment, bookkeeping and the trace.
#pragma once

#include "emu/bind/binder.h"
#include "emu/machine/cluster.h"

namespace warpglass::emu {

// [R + UR + offset]
struct AddressOperand {
  // A global or generic address has 64 bits, unless its register part is marked .U32.
  static AddressOperand take(Binder& binder, bool wide);

  // What is the same in all lanes.
  uint64_t displacement(const Registers& registers) const {
    return offset + (uniform.at(registers, 0)[0] | (wide ? uint64_t{uniform.at(registers, 1)[0]} << 32 : 0));
  }
  // For an operand of 32 bits.
  uint32_t of_lane(const Registers& registers, int lane) const {
    return (base.at(registers, 0)[lane] << scale_shift) + static_cast<uint32_t>(displacement(registers));
  }
  Address wide_of_lane(const Registers& registers, int lane) const {
    const uint64_t high = wide_base ? base.at(registers, 1)[lane] : 0;
    return (base.at(registers, 0)[lane] | high << 32) + displacement(registers);
  }

  SourceRegisters base;
  SourceRegisters uniform;
  int64_t offset = 0;
  uint8_t scale_shift = 0;
  bool wide = false;
  bool wide_base = false;
};

// One side of a load, store, atomic or copy.
struct MemoryOperand {
  AddressOperand address;
  Space space = Space::global;  // remote_shared for a cluster address
  uint8_t bytes = 4;
  bool drops_low_bits = false;  // that would make it misaligned
  bool reads = false;
  bool writes = false;
  std::optional<SourceRegisters> stored;  // by a plain store
};

using LanePointers = std::array<char*, kWarpLanes>;

// Checks and records the access of `lanes`. If the op performs it, says where their bytes are, and gives true if those
// follow each other from lane 0's on; only pointers[0] is then set.
bool locate(Warp& warp, const Op& op, const MemoryOperand& operand, LaneMask lanes, LanePointers& pointers,
            const AtomicOperator* atomic = nullptr);

// The same, with every pointer set.
void locate_each(Warp& warp, const Op& op, const MemoryOperand& operand, LaneMask lanes, LanePointers& pointers,
                 const AtomicOperator* atomic = nullptr);

// The addresses of those lanes that reach global memory.
std::vector<Address> global_addresses(const Warp& warp, const MemoryOperand& operand, LaneMask lanes);

Space space_of_generic(Address address);
// The bits of MemoryUse that an instruction's space may reach.
uint8_t spaces_of(Space space);

// Takes the modifiers that give width, ordering and cache policy, and notes the access in the facts.
MemoryOperand take_access_modifiers(Binder& binder, bool reads, bool writes);

}  // namespace warpglass::emu
