// What emulator and model agree on: the facts about one executed instruction that its text does not give.
#pragma once

#include <array>
#include <cstdint>

#include "base/units.h"
#include "isa/opcodes.h"

namespace warpglass {

enum class EventKind : uint8_t { none, access, barrier_arrival, mbarrier, store_wait, bulk_transfer, bulk_rows, sleep };

using LaneAddresses = std::array<Address, kWarpLanes>;

// An access (see payload.h) belongs to loads, stores and atomics, one for each space that a generic one reaches.
//   LDC        the address is bank << 16 | offset; left out, it is taken from the operand
//   local      the address is the thread's own 32-bit one
//   LDSM, STSM only the lanes that supply a row
//   LDGSTS     the global access (lanes that read), then the shared one (lanes that write)
//   STAS       the access, then an MbarrierEvent that completes its bytes
// A shared address is 24 bits. A cluster address has the target block's rank above those, also when it is the own.

// The warp has reached BAR, UCGABAR_ARV, UCGABAR_WAIT, WARPGROUP.ARRIVE or WARPGROUP.WAIT with all its live lanes.
// Divergent lanes that come earlier execute the instruction without this event.
struct BarrierArrival {
  static constexpr EventKind kKind = EventKind::barrier_arrival;
  uint32_t id = 0;
  uint32_t threads = 0;  // 0: every live warp of the block
};

enum class MbarrierAction : uint32_t {
  init,         // expects `count` arrivals a phase; starts with the phase bit equal to `bytes`
  update,       // adds `bytes` (negative: they completed) to those outstanding, then arrives `count` times
  wait,         // a check that succeeded: waits until `count` phases have ended at this address since the block began
  wait_parity,  // imported traces: waits until the barrier is initialised and its phase bit differs from `count`

};

// One for each distinct barrier among the lanes. A check that failed has none; neither has one that is only repeated.
// On ARRIVES, an update takes effect when the warp's earlier LDGSTS have landed.
struct MbarrierEvent {
  static constexpr EventKind kKind = EventKind::mbarrier;
  MbarrierAction action = MbarrierAction::update;
  LaneMask lanes = 0;
  uint32_t address = 0;  // cluster address
  uint32_t count = 0;    // summed over the lanes in an update
  int32_t bytes = 0;
};

// A polling load or atomic saw what another warp wrote: it cannot finish before `stores` strong stores and atomics
// have reached this global word, counted by lane from the start of the launch. Follows the access.
struct StoreWait {
  static constexpr EventKind kKind = EventKind::store_wait;
  Address word = 0;  // the lane's address, rounded down to 4
  uint64_t stores = 0;
};

enum class BulkDirection : uint32_t { load, store, reduce, prefetch, shared_to_shared };

// One TMA instruction. Its global side follows as BulkRows, without what is out of bounds.
struct BulkTransfer {
  static constexpr EventKind kKind = EventKind::bulk_transfer;
  Address tensor_map = 0;  // 0 for a plain bulk copy
  BulkDirection direction = BulkDirection::load;
  uint32_t shared_address = 0;  // cluster address; of the destination if there are two
  uint32_t barrier = 0;         // cluster address; loads and shared_to_shared only
  uint32_t multicast = 0;       // ranks that receive it, each at the same offsets; 0: the rank of shared_address
  uint32_t bytes = 0;           // completed on the barrier, those out of bounds included
  uint32_t element_bytes = 16;
};

struct BulkRows {
  static constexpr EventKind kKind = EventKind::bulk_rows;
  Address first = 0;
  int64_t stride = 0;
  uint32_t row_bytes = 0;
  uint32_t rows = 1;
};

struct Sleep {
  static constexpr EventKind kKind = EventKind::sleep;
  uint32_t nanoseconds = 0;
};

}  // namespace warpglass
