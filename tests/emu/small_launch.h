// A launch of hand-made SASS with one region of memory.
#pragma once

#include <string>
#include <vector>

#include "emu/emulator.h"
#include "support/errors.h"
#include "trace/events.h"

namespace warpglass {

// One executed instruction of a trace.
struct TracedStep {
  std::string opcode;
  LaneMask active;
  std::vector<Space> spaces;
  std::vector<MbarrierEvent> mbarrier_events;
  std::vector<StoreWait> store_waits;
  std::vector<BulkTransfer> transfers;
  std::vector<BulkRows> rows;
  std::vector<BarrierArrival> arrivals;
};

class SmallLaunch {
 public:
  static constexpr Address kBase = 0x10000000;
  static constexpr size_t kWords = 1 << 15;

  // The code starts with the thread's index in R0, the block's in R1, kBase in R2 and UR2, and the address of the
  // thread's own word in R4. A line "name:" is a place that "$name" names. An EXIT is added.
  explicit SmallLaunch(std::string_view code, uint32_t threads = 32, uint32_t blocks = 1);

  LaunchShape& shape() { return before.header.shape; }
  // Before run(), the input; after it, the output.
  uint32_t& word(size_t index);
  std::vector<uint32_t> words(size_t first, size_t count);

  // Emulates with everything computed, and checks that skipping and threads leave the trace the same.
  EmulationResult run();
  std::string error(const EmulationOptions& options = {});

  // Of those instructions of a warp whose opcode starts with `prefix`.
  std::vector<TracedStep> steps(std::string_view prefix, uint64_t block = 0, uint32_t warp = 0) const;
  Path trace_path() const { return folder_.path() / "trace"; }

  Snapshot before;
  GpuConfig gpu;
  int restarts_when_skipping = 0;

 private:
  std::optional<Snapshot> after_;
  TemporaryFolder folder_;
};

}  // namespace warpglass
