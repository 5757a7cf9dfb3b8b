// Turns what the emulator says of a cluster into accesses and order.
#pragma once

#include "check/conflicts.h"
#include "check/wgmma_registers.h"

namespace warpglass::check {

class ClusterChecker : public emu::ClusterMonitor {
 public:
  // A cluster that is not sampled still passes order on to the others.
  ClusterChecker(LaunchState& launch, const std::vector<RegisterUse>& register_uses,
                 std::function<bool(uint64_t)> is_sampled, emu::Cluster& cluster);

  void start(uint64_t cluster_index) override;
  void finish() override;
  void before(emu::Warp& warp, LaneMask lanes) override;
  void after(emu::Warp& warp) override;

  void access(emu::Warp& warp, const emu::LaneAccesses& accesses) override;
  void bulk_copy(emu::Warp& warp, const emu::BulkJob& job) override;
  void multiply(std::span<emu::Warp> warpgroup, const emu::MatrixChunks& chunks) override;
  void allocate(AddressRange on_heap) override { launch_.global.forget(on_heap); }

  void reach_block_barrier(emu::Warp& warp, const BarrierArrival& arrival, bool waits) override {
    order_.reach_block_barrier(warp, arrival, waits);
  }
  void reach_split_barrier(emu::Warp& warp, emu::CountingBarrier::Kind kind, bool waits) override {
    order_.reach_split_barrier(warp, kind, waits);
  }
  void initialise(emu::Warp& warp, const emu::Mbarrier& barrier) override;
  void update(emu::Warp& warp, LaneMask lanes, const emu::Mbarrier& barrier, uint32_t arrivals) override;
  void pass(emu::Warp& warp, const emu::Mbarrier& barrier) override;
  void retire(emu::Warp& warp) override { order_.retire(warp); }

 private:
  // An mbarrier is an agent too: the copies that complete on it have the epoch of their phase.
  struct MbarrierOrder {
    Stamp open_phase() const { return {agent, ended_phases + 1}; }

    Agent agent = 0;
    uint32_t first_phase = 0;  // since it was last initialised
    uint32_t ended_phases = 0;
    Knowledge arrived, at_last_end;
    std::optional<AccessRecord> last_arrival;
  };

  // The last use of a block's shared memory by one agent that is not among its warps.
  struct Visit {
    AccessRecord access;
    Address address;
  };

  AccessRecord record_of(const emu::Warp& warp, Stamp stamp, bool writes) const;
  void add_lanes(emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes, Stamp stamp);
  bool is_inside_shared(const AccessRecord& access, Address address, uint32_t bytes);
  void note_visit(const AccessRecord& access, const Knowledge& knows, Address address);
  template <class ForEachPiece>
  void access_shared(emu::Warp& warp, const AccessRecord& access, const Knowledge& knows, ForEachPiece for_each_piece);
  void access_global_side(emu::Warp& warp, const emu::BulkJob& job, const AccessRecord& access);
  MbarrierOrder& order_of(const emu::Mbarrier& barrier);
  MbarrierOrder& use(emu::Warp& warp, const emu::Mbarrier& barrier, std::optional<Stamp> stamp = std::nullopt,
                     bool initialises = false);

  LaunchState& launch_;
  const std::function<bool(uint64_t)> is_sampled_;
  emu::Cluster& cluster_;
  const uint32_t shared_end_;
  HappensBefore order_;
  ConflictFinder conflicts_;
  std::vector<WgmmaRegisters> wgmma_registers_;  // by warp
  std::unordered_map<uint32_t, MbarrierOrder> mbarriers_;
  std::vector<std::map<Agent, Visit>> visits_;  // by rank
  bool is_checked_ = true;

  // Of the instruction under way.
  uint32_t instruction_ = 0;
  LaneMask active_ = 0;
  std::optional<emu::LaneAccesses> remote_stores_;  // until their mbarriers are known
  Knowledge of_warpgroup_;
};

}  // namespace warpglass::check
