#pragma once

#include <chrono>
#include <functional>

#include "capture/selection.h"
#include "capture/summary.h"

namespace warpglass {

// Capturing in one process: choosing, recording, saving and counting. A launch that cannot be saved is counted,
// never thrown about, so the program carries on. For one thread at a time.
class CaptureSession {
 public:
  // A launch that the filters want.
  struct Choice {
    uint64_t number = 0;
    std::string kernel;
    std::string tag;
  };

  struct Started {
    Choice choice;
    Device* device = nullptr;
    std::unique_ptr<Recording> recording;
  };

  // Claims the next free process folder.
  explicit CaptureSession(CaptureSettings settings);

  const CaptureSettings& settings() const { return settings_; }
  const CaptureSummary& summary() const { return summary_; }

  // Counts a launch, and skips it unless it is wanted.
  std::optional<Choice> consider(const std::string& kernel, const Scope& scope);

  // `prepare` makes the GPU idle and describes the launch. Returns nothing if the launch was skipped.
  std::optional<Started> start(const Choice& choice, Device& device, const std::function<Snapshot()>& prepare);
  // `wait` returns once the GPU has run the launch.
  void finish(Started started, const std::function<void()>& wait);

  // Counts a wanted launch that cannot be saved.
  void give_up(const std::string& reason);
  // Says on stderr at once, and in the summary, what keeps capturing from working.
  void report_problem(const std::string& text);
  // For the summary; it does not fail the run.
  void add_hint(const std::string& text);

  void save_graph(std::string_view dot);

  // The program was to be ended once no more launches are wanted, and none are.
  bool should_stop() const;

  void close();

 private:
  using Clock = std::chrono::steady_clock;

  const char* why_full() const;
  const GpuConfig& gpu_like(const DeviceInfo& device);
  void save(const DeviceInfo& device, const RecordedLaunch& recorded);
  void publish();

  CaptureSettings settings_;
  Selection selection_;
  Path folder_;
  CaptureSummary summary_;
  std::map<int, std::unique_ptr<GpuConfig>> gpus_;
  std::map<int, std::unique_ptr<CaptureWriter>> writers_;
  uint64_t graphs_ = 0;
  const char* out_of_room_ = nullptr;
  Clock::duration busy_ = {};
  Clock::time_point last_published_;
};

}  // namespace warpglass
