// Operands as handlers see them: resolved once, then read and written for all lanes at a time.
#pragma once

#include <bit>
#include <type_traits>

#include "emu/bind/lanes.h"

namespace warpglass::emu {

// Uniform registers and predicates hold their value in every lane, so one handler serves IADD3 and UIADD3.
struct Registers {
  static constexpr uint8_t kFirstUniformPredicate = 8;
  static constexpr uint8_t kPredicateSink = 16;
  static constexpr uint32_t kSinkSlot = 0;  // takes writes to RZ

  Lanes* slots = nullptr;
  Lanes* scratch = nullptr;  // for decorated sources
  std::array<LaneMask, kPredicateSink + 1> predicates = {};
  LaneMask active = 0;  // the lanes at this instruction, whatever their guard
};

// Two 16-bit floats of either format. As a source it takes -x, |x|, .H0_H0, .H1_H1 and a pair of immediates.
enum class Half2 : uint32_t {};

// Where 32 bits of each lane lie: in a warp's slots, or in the kernel's pool of immediates.
struct Plane {
  uintptr_t at = 0;
  uintptr_t in_slots = 0;  // all ones, or zero

  const Lanes& of(const Registers& registers) const {
    return *reinterpret_cast<const Lanes*>((reinterpret_cast<uintptr_t>(registers.slots) & in_slots) + at);
  }
};

// -x, |x|, ~x and the choice of halves.
struct Decoration {
  enum Halves : uint8_t { both, low_twice, high_twice, swapped };
  static constexpr int kScratchPlanes = 12;

  bool present = false;
  Halves halves = both;
  uint8_t increment = 0;
  uint8_t scratch = 0;
  bool flip_low_word = false;  // of a 64-bit value, whose high word takes the masks below
  uint32_t keep = ~0U;
  uint32_t flip = 0;

  const Lanes* apply(const Lanes& values, Lanes* scratch_planes) const;
  const Lanes* apply(const Lanes& low, const Lanes& high, Lanes* scratch_planes) const;
};

// T is bool for a predicate, or any type of 32 or 64 bits. read() gives something to index by lane.
template <class T>
struct Source {
  static constexpr bool kWide = sizeof(T) == 8;

  struct Values {
    const uint32_t* low;
    const uint32_t* high;

    T operator[](int lane) const {
      if constexpr (kWide) {
        return std::bit_cast<T>(low[lane] | uint64_t{high[lane]} << 32);
      } else {
        return std::bit_cast<T>(low[lane]);
      }
    }
  };

  std::array<Plane, sizeof(T) / 4> planes;
  Decoration decoration;

  Values read(const Registers& registers) const {
    const Lanes* low = &planes.front().of(registers);
    const Lanes* high = &planes.back().of(registers);
    if (decoration.present) {
      low = kWide ? decoration.apply(*low, *high, registers.scratch) : decoration.apply(*low, registers.scratch);
      high = low + 1;
    }
    return {low->data(), kWide ? high->data() : nullptr};
  }
};

template <>
struct Source<bool> {
  struct Values {
    LaneMask mask;
    bool operator[](int lane) const { return has_lane(mask, lane); }
  };

  uint32_t index = 0;
  LaneMask flip = 0;

  LaneMask mask(const Registers& registers) const { return registers.predicates[index] ^ flip; }
  Values read(const Registers& registers) const { return {mask(registers)}; }
};

// A result under way. It is written once all lanes are computed, since it may replace a source.
template <class T>
struct Output {
  Lanes planes[sizeof(T) == 8 ? 2 : 1];

  void set(int lane, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      planes[0][lane] = ones_if(value) & kLaneBit[lane];
    } else if constexpr (sizeof(T) == 8) {
      planes[0][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value));
      planes[1][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value) >> 32);
    } else {
      planes[0][lane] = std::bit_cast<uint32_t>(value);
    }
  }
};

// Consecutive registers to write. A uniform one is written in every lane.
struct ResultRegisters {
  uint16_t slot = Registers::kSinkSlot;
  uint16_t step = 0;
  LaneMask always = 0;

  Lanes& at(Registers& registers, int index) const { return registers.slots[slot + index * step]; }
  void write(Registers& registers, int index, const Lanes& values, LaneMask lanes) const {
    write_lanes(at(registers, index), values, lanes | always);
  }
};

// Consecutive registers to read.
struct SourceRegisters {
  Plane first;

  const Lanes& at(const Registers& registers, int index) const {
    return (&first.of(registers))[index & first.in_slots];
  }
};

template <class T>
struct Result {
  ResultRegisters target;

  void write(Registers& registers, const Output<T>& output, LaneMask lanes) const {
    target.write(registers, 0, output.planes[0], lanes);
    if constexpr (sizeof(T) == 8) target.write(registers, 1, output.planes[1], lanes);
  }

  template <class ValueOfLane>
  void compute(Registers& registers, LaneMask lanes, ValueOfLane value_of) const {
    Output<T> output;
    for (int lane = 0; lane < kWarpLanes; ++lane) output.set(lane, value_of(lane));
    write(registers, output, lanes);
  }

  void broadcast(Registers& registers, T value, LaneMask lanes) const {
    compute(registers, lanes, [value](int) { return value; });
  }
};

template <>
struct Result<bool> {
  uint32_t index = Registers::kPredicateSink;
  LaneMask always = 0;

  void write(Registers& registers, LaneMask value, LaneMask lanes) const {
    registers.predicates[index] ^= (registers.predicates[index] ^ value) & (lanes | always);
  }

  void write(Registers& registers, const Output<bool>& output, LaneMask lanes) const {
    LaneMask value = 0;
    for (const uint32_t bit : output.planes[0]) value |= bit;
    write(registers, value, lanes);
  }
};

}  // namespace warpglass::emu
