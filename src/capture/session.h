#pragma once

#include <chrono>
#include <functional>

#include "capture/selection.h"
#include "capture/summary.h"

namespace warpglass {

class CaptureProgress;
class LeanRecorder;
struct LeanRecording;

// Capturing in one process: choosing, recording, saving and counting. A launch that cannot be saved is counted,
// never thrown about, so the program carries on. For one thread at a time.
class CaptureSession {
 public:
  // A launch that the filters want.
  struct Choice {
    uint64_t number = 0;
    std::string kernel;
    std::string tag;
    std::string torch_operator;
  };

  struct Started {
    Choice choice;
    Device* device = nullptr;
    std::unique_ptr<Recording> recording;
    std::shared_ptr<LeanRecording> lean;  // in its place, in a lean capture

    // If not, it can be finished before the GPU has run it.
    bool needs_result() const;
  };

  // Claims the next free process folder.
  explicit CaptureSession(CaptureSettings settings);

  const CaptureSettings& settings() const { return settings_; }
  const CaptureSummary& summary() const { return summary_; }

  // Counts a launch, and skips it unless it is wanted.
  std::optional<Choice> consider(const std::string& kernel, const Scope& scope);

  // So many more launches are about to be wanted.
  void expect(uint64_t launches);
  // `prepare` describes the launch. It makes the GPU idle, unless `catch_up` is given to do that when the need arises.
  // Returns nothing if the launch was skipped.
  std::optional<Started> start(
      const Choice& choice, Device& device, const std::function<Snapshot()>& prepare,
      const std::function<void()>& catch_up = [] {});
  // `wait` returns once the GPU has run the launch, which is saved as following the node before it.
  void finish(Started started, const std::function<void()>& wait) { finish_at(nullptr, std::move(started), wait); }
  // `place` has the launch's stream, replay and edges. Returns whether it was saved.
  bool finish_at(const Node* place, Started started, const std::function<void()>& wait);

  // Whether the filters want a copy or memset. If not, it is counted as skipped.
  bool consider_transfer(NodeKind kind, const Scope& scope);
  // Returns whether it was saved.
  bool save_transfer(const DeviceInfo& device, const Node& node);

  // Counts something that the capture cannot hold. `what` is a plural phrase.
  void omit(const std::string& what);
  // Likewise, unless the filters would leave it out anyway.
  void omit_if_wanted(const std::string& what, const Scope& scope);

  // Counts wanted launches that cannot be saved.
  void give_up(const std::string& reason, uint64_t launches = 1);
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
  const GpuConfig& gpu_like(const DeviceInfo& device, uint32_t share);
  // `add` is given the GPU's writer and the bytes left. If it writes nothing, out_of_room_ says why.
  bool write(const DeviceInfo& device, const std::function<std::optional<uint64_t>(CaptureWriter&, uint64_t)>& add);
  bool save(const Started& started, const Node* place);
  void show_progress(double fraction_of_launch);
  void skip_transfer(NodeKind kind, std::string_view reason);
  // For frequent events: publishes the first of each kind, and then once a second.
  void count(uint64_t& counter);
  void publish();

  CaptureSettings settings_;
  Selection selection_;
  Path folder_;
  CaptureSummary summary_;
  std::map<std::pair<int, uint32_t>, std::unique_ptr<GpuConfig>> gpus_;  // by ordinal and share
  std::map<int, std::unique_ptr<CaptureWriter>> writers_;
  uint64_t graphs_ = 0;
  const char* out_of_room_ = nullptr;
  Clock::duration busy_ = {};
  Clock::time_point last_published_;
  Clock::time_point busy_since_;
  std::shared_ptr<CaptureProgress> progress_;
  std::shared_ptr<LeanRecorder> lean_;
};

}  // namespace warpglass
