#pragma once

#include "capture/block_check.h"
#include "lean/launch_groups.h"

namespace warpglass {

// One launch of a lean capture, from just before the GPU runs it to just after.
struct LeanRecording {
  // Whether the GPU must run the launch, and nothing else, before it is finished.
  bool is_checked() const { return whole || some_blocks; }

  LeanLaunch lean;
  CaptureNote note;
  bool touches_peer = false;
  std::optional<Recording> whole;
  std::optional<BlockCheck> some_blocks;
};

// Records a process's launches leanly, and checks each kernel against the GPU at its first launch that is small enough.
class LeanRecorder {
 public:
  // In the units of LeanEmulation.
  struct CheckLimits {
    uint64_t whole_cost = 8'000'000;  // for each thread
    uint64_t whole_bytes = 16 << 20;
    uint64_t cluster_cost = 150'000'000;
  };

  explicit LeanRecorder(const RecordingLimits& limits) : limits_(limits) {}
  LeanRecorder(const RecordingLimits& limits, CheckLimits check_limits)
      : limits_(limits), check_limits_(check_limits) {}

  // `catch_up` makes the GPU idle, with all earlier work done. It is not called for a repeat that loads nothing.
  std::shared_ptr<LeanRecording> start(const Snapshot& launch, Device& device, const GpuConfig& gpu,
                                       const std::function<void()>& catch_up, const ProgressCallback& progress);
  // Gives the recording its note.
  void finish(LeanRecording& recording);

  // How many launches and kernels were treated in which way, by the phrase that follows each count.
  const std::map<std::string, uint64_t>& counts() const { return counts_; }

 private:
  void begin_check(LeanRecording& recording, const LeanEmulation& emulation, const Snapshot& launch, Device& device,
                   const GpuConfig& gpu) const;

  RecordingLimits limits_;
  CheckLimits check_limits_;
  LaunchGroups groups_;
  std::map<uint64_t, const char*> kernels_;  // by their code, the phrase that counts each
  std::map<std::string, uint64_t> counts_;
};

}  // namespace warpglass
