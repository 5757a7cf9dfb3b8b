#pragma once

#include <queue>

#include "model/engine/unit.h"
#include "model/launch_plan.h"
#include "model/machine.h"

namespace warpglass {

class SmPolicies;

inline constexpr int kSlotsPerSubCore = 16;
inline constexpr int kWarpSlots = kSubCores * kSlotsPerSubCore;

// A warp's place in its SM: 16 times the sub-core, plus the slot.
using WarpId = uint8_t;

enum class TimerKind : uint8_t { wake_warp, wgmma_done, tma_ready, l1_send, fetched };

struct Timer {
  Cycle time;
  TimerKind kind;
  uint8_t index;  // a warp, or a cache
  uint32_t line;

  // A total order, so that no queue's habits decide between two.
  bool operator>(const Timer& other) const { return key() != other.key() ? key() > other.key() : line > other.line; }
  uint64_t key() const { return uint64_t{time} << 16 | static_cast<uint32_t>(kind) << 8 | index; }
};

// A resident block.
struct Block {
  const BlockAssignment* assignment = nullptr;  // null in an empty slot
  BlockReader reader;
  std::array<WarpId, 32> warps = {};
  uint32_t live_warps = 0;  // by their number in the block
  uint32_t seated_warps = 0;
  uint32_t spare_registers = 0;
  Cycle ends_at = 0;
  bool has_triggered = false;
  bool awaits_prerequisites = false;
  uint32_t waiting_warps = 0;  // for those, by their number

  const LaunchPlan& launch() const { return *assignment->launch; }
  uint64_t index() const { return launch().shape().block_index(assignment->cluster, assignment->rank); }
};

struct InstructionCounts {
  uint64_t warp = 0;
  uint64_t thread = 0;
};

// Resident warps, summed over time.
class WarpResidency {
 public:
  void change(Cycle now, int warps) {
    active_cycles_ = active_cycles(now);
    warp_cycles_ = warp_cycles(now);
    since_ = now;
    warps_ += warps;
  }

  uint32_t warps() const { return warps_; }
  uint64_t active_cycles(Cycle now) const { return active_cycles_ + (warps_ != 0 ? elapsed(now) : 0); }
  uint64_t warp_cycles(Cycle now) const { return warp_cycles_ + warps_ * elapsed(now); }

 private:
  Cycle elapsed(Cycle now) const { return now - std::min(now, since_); }

  uint32_t warps_ = 0;
  Cycle since_ = 0;
  uint64_t active_cycles_ = 0;
  uint64_t warp_cycles_ = 0;
};

// What an SM keeps for one launch.
struct Tenant {
  InstructionCounts instructions;
  uint32_t writes_in_flight = 0;
  uint32_t blocks_awaiting_writes = 0;  // they ended while some were in flight
  uint32_t unreported_warps = 0;        // that have ended
  bool has_started = false;
  Cycle tensor_used_at = 0;  // last, or 0
  Cycle preload_start = 0;
  Cycle contended_until = 0;
  Cycle preload_contention = 0;  // that a miss waits longer until then
  Cycle parameters_in_l2 = 0;
  // If the launch lost its parameters: when each of their lines in the GPC's cache is back from L2, by its number.
  std::optional<std::map<Address, Cycle>> refetched_parameters;
  std::span<const AddressRange> host_memory;
  Observer* observer = nullptr;
  WarpResidency residency;
  RunAhead* run_ahead = nullptr;

  bool is_in_host_memory(Address first_byte) const;  // of a line
};

// What the parts of one SM share.
struct SmContext {
  SmContext(Unit& sm, const Machine& model);

  void set_timer(Cycle time, TimerKind kind, uint8_t index = 0, uint32_t line = 0) {
    timers.push({std::max(time, now + 1), kind, index, line});
  }
  void count(Counter counter, uint64_t amount) { unit.counters[counter] += amount; }

  // From 0 up to 1, and far from its neighbours'. Real SMs start out of step: earlier work leaves each at another
  // sub-core, and their GPC serves them one by one. In step, they would merge far more reads than the hardware's do.
  double phase() const;

  // Sends a request toward L2 through the SM's port, and returns when it left.
  [[gnu::always_inline]] Cycle send_to_memory(Cycle earliest, Message request) {
    const Cycle start =
        out_port.take(std::max(earliest, now), std::max(request_time, write_sector_time * flits_of(request)));
    request.origin = unit.id();
    tenant->writes_in_flight += request.kind == MessageKind::write || request.kind == MessageKind::reduction ? 1 : 0;
    if (!tenant->host_memory.empty() && tenant->is_in_host_memory(first_byte_of(request.address))) [[unlikely]]
      request.address = request.address + kHostLineBit;
    if (policies != nullptr) [[unlikely]]
      name_requester(start + link_latency);
    unit.send(gpc, start + link_latency, request);
    return start;
  }

  void name_requester(Cycle arrival) const;

  // Passes data through the SM's port into the data array, and returns when it is there.
  Cycle receive(uint32_t sectors, uint32_t lines = 1) { return receive(read_sector_time * sectors, lines); }
  Cycle receive(Ticks in_port_for, uint32_t lines = 1) {
    in_port.take(now, in_port_for);
    if (fill_time != Ticks()) {
      data_array.take(now, fill_time * lines);
      fill_ticks += fill_time * lines;
    }
    return in_port.free_at();
  }

  // Sends a marker down the load/store pipeline, which keeps later accesses behind earlier ones, unless nothing has
  // entered it since the last marker. Returns the earlier ones' last cycle, or now if it sent none.
  Cycle order_accesses();

  Cycle now = 0;
  // Both are those of the launch that the SM charges.
  Observer* observer = nullptr;
  Tenant* tenant = nullptr;
  SmPolicies* policies = nullptr;  // null unless a policy object needs the SM
  Unit& unit;
  const Machine& machine;
  const GpuConfig& gpu;
  const UnitId gpc;
  const Cycle link_latency;
  const Ticks request_time, write_sector_time, read_sector_time, fill_time;
  Ticks fill_ticks = {};  // what arriving lines have taken of the data array
  Port in_port;
  Port out_port;
  Port tag_stage;   // of L1
  Port data_array;  // of L1 and shared memory
  bool has_unordered_accesses = false;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers;
  std::vector<Block> blocks;
};

}  // namespace warpglass
