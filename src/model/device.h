// A GPU that outlives a launch. Caches, DRAM's queues and the clock carry over from node to node.
#pragma once

#include <map>
#include <memory>

#include "base/thread_pool.h"
#include "model/chip.h"
#include "model/frontend/frontend.h"
#include "model/memory/warming.h"
#include "model/simulator.h"

namespace warpglass {

// Departures of a launch from what its trace says.
struct LaunchChanges {
  std::optional<LaunchShape> resources;  // the occupancy is that of this shape
  std::vector<bool> runs_ahead;          // by instruction, or empty: see RunAhead
  uint32_t bytes_ahead = 0;
  bool reallocates_registers = false;  // so that the bank conflicts of this code say nothing
};

// A launch if it has a trace, a copy or memset if it has transfers, and else a stand-in that only takes time.
struct DeviceNode {
  const TraceFile* trace = nullptr;  // it must last until the node is closed
  std::vector<Transfer> transfers;
  double nanoseconds = 0;  // of a stand-in
  LaunchPath path;
  uint64_t context = 0;  // launches of one green context use the same SMs
  // Its counts and samples are those of the whole device, from the device's start.
  bool counts_all = false;
  const LaunchChanges* changes = nullptr;  // they must last as long as the trace
};

// Time passes only in run_until(). Results depend on when nodes are submitted and closed, and on no host thread.
class TimedDevice {
 public:
  // What has happened since the last call of take_news().
  struct News {
    std::vector<NodeId> started, ended;
  };

  // Starts with cold caches. Throws InputError for an unknown policy.
  explicit TimedDevice(const GpuConfig& gpu, int threads = 1, SimulationOptions options = {});
  ~TimedDevice();

  // Drops all nodes and returns to time 0, with L2 and the translations as they are.
  void restart(SimulationOptions options);

  // Edges name earlier nodes by what this returned. A node is in time if it comes before any of those has ended.
  // Throws InputError for a launch that does not fit.
  NodeId submit(const DeviceNode& node, std::span<const Edge> after = {});

  // Runs until the time, the first news, or a stop by the watcher. False if nothing is left to happen, or it stopped.
  // Throws KernelError for a deadlock or an unknown instruction, and InputError for a damaged trace; restart it then.
  bool run_until(Cycle time, bool stops_at_rest = false);
  // The same through all news to the very end, when the last node's stray requests have been served too.
  void run_to_end();
  News take_news();
  // Whose fault the last exception was.
  NodeId failed_node() const;

  Cycle now() const;
  double nanoseconds_at(Cycle cycle) const;
  bool was_stopped() const;
  // Whether every node has ended.
  bool is_idle() const;
  // Of an open launch, the share of its instructions that has been issued.
  double progress_of(NodeId node) const;
  ChipCounters counters_by_unit(Cycle time) const;

  // The node's result, after which the device forgets it. One that has not ended is cut off now.
  KernelTiming close(NodeId node);

  // Between nodes, with no request on its way: all that it holds then can be saved, and loaded by a fresh device.
  bool is_at_rest() const;
  void keep(StateArchive& archive);
  // After loading, describes again a node that had been submitted.
  void reopen(NodeId id, const DeviceNode& node);

  // These take no time.
  void warm(const Footprint& footprint);
  void warm(AddressRange range);
  void flush();
  // After a restart: each GPC's first access to one of these regions waits for a page walk.
  void require_page_walks(std::span<const uint64_t> regions);
  // L2 and the translations as they are now, and as another device of this GPU may take them before its first node.
  const WarmState& caches() const { return warm_; }
  void take_caches(const WarmState& caches, bool whole_lines = false);
  // Adds lines whose write-backs are counted in dram.profiler_write_sectors, and take no time.
  void plant_dirty_lines(double mebibytes);

 private:
  struct OpenNode;
  struct Running;

  Frontend::Work open_node(NodeId id, const DeviceNode& node);
  void plan_launch(OpenNode& open, const DeviceNode& node, const TraceFile& trace);
  void take_samples();
  void govern();
  void after_step();

  Machine machine_;
  ThreadPool threads_;
  WarmState warm_;
  SimulationOptions options_;
  std::unique_ptr<Running> running_;
};

}  // namespace warpglass
