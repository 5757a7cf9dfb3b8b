// What all clusters of a launch share, and only read.
#pragma once

#include <atomic>

#include "emu/analysis/plan.h"
#include "emu/emulator.h"
#include "emu/machine/print_log.h"
#include "emu/memory/global_memory.h"
#include "emu/memory/store_ledger.h"
#include "gpu/occupancy.h"

namespace warpglass::emu {

// Addresses that no device allocation has.
inline constexpr Address kSharedWindow = 0xfe00'0000'0000;
inline constexpr Address kLocalWindow = 0xfd00'0000'0000;
inline constexpr Address kParameterBankAddress = 0xfc00'0000'0000;
inline constexpr Address kConstantVariablesAddress = 0xfc00'0001'0000;
inline constexpr Address kGridWorkspaceAddress = 0xfb00'0000'0000;

inline constexpr uint32_t kParametersOffset = 0x210;  // in constant bank 0
inline constexpr size_t kConstantBankSize = 1 << 16;

inline constexpr uint32_t kReservedSharedBytes = 0x400;
inline constexpr uint32_t kStackTop = 0xfffdc0;
inline constexpr int kRankShift = 24;
inline constexpr uint32_t kSharedOffsetMask = (1 << kRankShift) - 1;

// Roughly, on the virtual clock.
inline constexpr uint64_t kGlobalRoundTrip = 600;

// The snapshot's banks, and bank 0 as the driver fills it.
ConstantBanks constant_banks_of(const Snapshot& snapshot, uint32_t sms);

// The x, y and z of each lane; one for each warp of a block.
using ThreadIndices = std::array<Lanes, 3>;
std::vector<ThreadIndices> thread_indices_of(const LaunchShape& shape);

class LaunchMonitor;
struct TimedClock;

struct Launch {
  const LaunchShape& shape;
  const Kernel& kernel;
  const Plan& plan;
  GlobalMemory& memory;
  StoreLedger& ledger;  // ordered accesses change it, one at a time
  Occupancy occupancy;
  uint32_t sms = 0;
  Schedule schedule = Schedule::standard;
  bool traced = false;
  std::vector<ThreadIndices> thread_indices;
  mutable PrintLog printed;
  std::span<const uint64_t> chosen_clusters;  // empty: all run
  // If not empty: for each byte of constant bank 0, the widths, as bits, of the loads with a computed address there.
  std::span<uint8_t> indexed_loads;
  LaunchMonitor* monitor = nullptr;
  bool poisons_shared = false;  // as the shaken schedule does
  const TimedClock* timed_clock = nullptr;
  mutable std::atomic<bool> calls_driver = false;

  uint64_t clusters() const { return chosen_clusters.empty() ? shape.clusters() : chosen_clusters.size(); }
};

}  // namespace warpglass::emu
