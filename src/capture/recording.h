#pragma once

#include "base/progress.h"
#include "capture/memory_image.h"
#include "gpu/gpu_config.h"
#include "launch/capture_file.h"

namespace warpglass {

// The check of a lean launch that was not compared with the GPU. The others are kNotEmulated and the emulator's
// verdicts.
inline constexpr const char* kNotChecked = "not checked";

bool is_fault(const std::string& check);
bool is_match(const std::string& check);

struct RecordingLimits {
  uint64_t threads = 1;
  uint64_t instruction_budget = 4'000'000'000;  // warp instructions
  uint64_t scan_bytes = 256 << 20;              // of a launch that is not emulated
};

struct RecordedLaunch {
  CaptureNote note;
  Snapshot snapshot;
  GpuResult result;
  bool touches_peer = false;  // some of its memory is another GPU's
};

// One launch, from just before the GPU runs it to just after. The GPU must be idle at both ends.
class Recording {
 public:
  // Emulating the launch finds its regions. Any that it already has are the linker's, and not on the device.
  Recording(Snapshot launch, Device& device, const GpuConfig& gpu, const RecordingLimits& limits,
            const ProgressCallback& progress = {});

  RecordedLaunch finish();
  // Why the emulator stopped, if it did.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void emulate_on_live_memory(const ProgressCallback& progress);
  RecordedLaunch gather(const std::vector<AddressRange>& ranges);
  void compare(RecordedLaunch& recorded);
  std::optional<Address> allocation_with_unseen_store(const RecordedLaunch& recorded);

  Snapshot launch_;
  Device& device_;
  const GpuConfig& gpu_;
  RecordingLimits limits_;
  MemoryImage memory_;
  std::vector<AddressRange> touched_;
  std::vector<AddressRange> scanned_;
  std::vector<Region> emulated_pages_;
  std::optional<std::string> failure_;
  std::vector<std::pair<AddressRange, uint64_t>> checksums_;
};

}  // namespace warpglass
