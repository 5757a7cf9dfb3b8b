// Hand-made workloads, run on a device.
#pragma once

#include "model/device.h"
#include "test_kernel.h"

namespace warpglass {

// test_gpu() with round numbers for the launch paths too. A cycle is a nanosecond.
GpuConfig program_gpu(const Settings& settings = {});

// A block that runs for about this many cycles and touches no memory.
TestKernel sleeper(int cycles, LaunchShape shape = {.block = {32}, .registers = 32});

// Each block loads or stores a line for each turn, from `base` on.
TestKernel streamer(bool writes, Address base, uint32_t blocks, int turns);

inline Surface on_device(Address address) { return {address}; }
inline Surface pinned() { return {0x10000000, MemoryKind::pinned}; }

class TestProgram {
 public:
  // These return the node's position. `place` has its edges, stream, replay and context.
  size_t launch(const TestKernel& kernel, Node place = {});
  size_t transfer(const Transfer& transfer, Node place = {});

  // By position.
  std::vector<KernelTiming> run(const Settings& settings = {}, int threads = 1,
                                const SimulationOptions& options = {}) const;

 private:
  Workload workload_;
  std::vector<std::unique_ptr<TraceFile>> traces_;
};

inline int64_t start_of(const KernelTiming& node) { return static_cast<int64_t>(node.start_cycle); }
inline int64_t end_of(const KernelTiming& node) { return static_cast<int64_t>(node.start_cycle + node.cycles); }
inline int64_t gap_between(const KernelTiming& first, const KernelTiming& second) {
  return start_of(second) - end_of(first);
}

}  // namespace warpglass
