#pragma once

#include "capture/recording.h"
#include "emu/memory/global_memory.h"

namespace warpglass {

inline constexpr const char* kExactInSomeBlocks = "exact in some blocks";

emu::LazyMemory lazy_memory_of(Device& device);

// Computes some clusters of a launch in full before the GPU runs it, and afterwards compares what they stored. No other
// block may write those bytes.
class BlockCheck {
 public:
  // The clusters are spread evenly over the grid.
  BlockCheck(Snapshot launch, Device& device, const GpuConfig& gpu, uint64_t clusters);

  CaptureNote finish() const;

 private:
  Device& device_;
  std::vector<Region> stored_;
  CaptureNote note_;
};

}  // namespace warpglass
