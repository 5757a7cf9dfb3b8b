// Why a run is thrown away and made again.
#pragma once

#include <cstdint>

namespace warpglass::emu {

// A load that the trace depends on met memory that a skipped store should have written.
struct MissingValue {
  // Poisons from 1 up to this one each stand for some of the skipped stores.
  static constexpr uint8_t kLastPoison = 250;
  static constexpr uint8_t kPlainSharedStores = 251;

  uint8_t poison;
};

// Clusters that ran side by side met through plain accesses, so the trace might differ from one thread's.
struct RaceBetweenThreads {};

}  // namespace warpglass::emu
