#pragma once

#include "model/sm/decode/timed_program.h"
#include "trace/payload.h"

namespace warpglass {

// How many cycles of the data array a shared-memory access takes. Remembers the layouts that it has seen.
class SharedBanks {
 public:
  struct Cost {
    uint16_t wavefronts = 0;
    uint16_t conflicts = 0;  // those beyond what the access's width needs
  };

  explicit SharedBanks(uint32_t banks) : banks_(banks) {}

  Cost cost(const Access& access, const TimedInstruction& instruction) {
    if (access.is_scattered()) return count(access, instruction);
    const uint64_t kind = instruction.access_bytes << 8 | static_cast<uint32_t>(instruction.action) << 2 |
                          (instruction.is_matrix ? 2 : 0) | (instruction.merges_equal_addresses ? 1 : 0) |
                          (access.base() & 3) << 16 | banks_ << 18;
    const uint64_t key =
        (access.layout_key() * 0xff51afd7ed558ccd ^ (kind << 32 | access.lanes())) * 0x9e3779b97f4a7c15;
    // One table for a thread stays in the host's cache, where one for each SM would not.
    static thread_local std::array<Known, 1024> known_layouts;
    Known& known = known_layouts[key >> 54];
    if (known.kind != kind || !known.layout.matches(access))
      known = {kind, count(access, instruction), AccessLayout(access)};
    return known.cost;
  }

 private:
  struct Known {
    uint64_t kind = 0;
    Cost cost;
    AccessLayout layout;
  };

  Cost count(const Access& access, const TimedInstruction& instruction) const;

  uint32_t banks_;
};

}  // namespace warpglass
