// What the emulator tells a checker: every access and every synchronisation, each just before it takes effect.
#pragma once

#include <memory>

#include "emu/machine/cluster.h"
#include "emu/tensor/bulk_transfer.h"

namespace warpglass::emu {

struct MemoryOperand;

// Those of one warp. A shared address has its block's rank above the offset.
struct LaneAccesses {
  const MemoryOperand& operand;
  bool is_shared = false;
  LaneMask lanes = 0;
  LaneAddresses addresses;
};

// The 16-byte chunks of the block's shared memory that a WGMMA reads: B, and each warp's rows of A.
struct MatrixChunks {
  std::vector<uint32_t> b;
  std::array<std::vector<uint32_t>, Block::kWarpgroupWarps> a;
};

// Watches one Cluster, and so cluster after cluster.
class ClusterMonitor {
 public:
  virtual ~ClusterMonitor() = default;

  virtual void start(uint64_t /*cluster_index*/) {}
  virtual void finish() {}

  // These two enclose each watched instruction, and all the calls below.
  virtual void before(Warp& /*warp*/, LaneMask /*lanes*/) {}
  virtual void after(Warp& /*warp*/) {}

  virtual void access(Warp& /*warp*/, const LaneAccesses& /*accesses*/) {}
  virtual void bulk_copy(Warp& /*warp*/, const BulkJob& /*job*/) {}
  // Once for the warpgroup, when all of its warps have come.
  virtual void multiply(std::span<Warp> /*warpgroup*/, const MatrixChunks& /*chunks*/) {}
  virtual void allocate(AddressRange /*on_heap*/) {}

  virtual void reach_block_barrier(Warp& /*warp*/, const BarrierArrival& /*arrival*/, bool /*waits*/) {}
  virtual void reach_split_barrier(Warp& /*warp*/, CountingBarrier::Kind /*kind*/, bool /*waits*/) {}
  virtual void initialise(Warp& /*warp*/, const Mbarrier& /*barrier*/) {}
  virtual void update(Warp& /*warp*/, LaneMask /*lanes*/, const Mbarrier& /*barrier*/, uint32_t /*arrivals*/) {}
  // A check that has succeeded.
  virtual void pass(Warp& /*warp*/, const Mbarrier& /*barrier*/) {}
  virtual void retire(Warp& /*warp*/) {}
};

// A monitored launch runs on one thread.
class LaunchMonitor {
 public:
  virtual ~LaunchMonitor() = default;

  // By instruction.
  virtual std::vector<bool> choose_instructions(const Kernel& kernel) = 0;
  // Again if the launch starts afresh. The launch outlives its clusters' monitors.
  virtual void begin(const Launch& /*launch*/) {}
  virtual std::unique_ptr<ClusterMonitor> watch(Cluster& cluster) = 0;
};

}  // namespace warpglass::emu
