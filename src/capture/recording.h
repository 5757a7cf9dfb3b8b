#pragma once

#include "capture/memory_image.h"
#include "gpu/gpu_config.h"
#include "launch/capture_file.h"

namespace warpglass {

// The check of a launch that the emulator could not finish. The others are the emulator's verdicts.
inline constexpr const char* kNotEmulated = "not emulated";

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
  Recording(Snapshot launch, Device& device, const GpuConfig& gpu, const RecordingLimits& limits);

  RecordedLaunch finish();

 private:
  void emulate_on_live_memory();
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
