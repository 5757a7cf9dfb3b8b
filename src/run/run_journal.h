#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "base/state_archive.h"
#include "run/finished_nodes.h"

namespace warpglass {

void keep(StateArchive& archive, KernelResult& result);

// What a run has achieved so far, which any thread may take at any time: its finished nodes, and the last state from
// which it can go on to the same results.
class RunJournal {
 public:
  // A lasting device's state is saved at its first rest after each such interval.
  explicit RunJournal(std::chrono::milliseconds interval = std::chrono::seconds(1)) : interval_(interval) {}

  // Before the run, which must have the input and settings of the one that gave `state`.
  void resume_from(std::string_view state, const GpuConfig& gpu);

  struct Progress {
    RunResult results;
    std::string state;
  };
  // Nothing before the first node has ended.
  std::optional<Progress> progress() const;

  // The rest is for the runner.
  void begin(RunResult settings, const Workload& workload, bool isolates_nodes);
  std::optional<KernelResult> earlier_result(size_t position) const;
  std::string earlier_device() const;
  void add(size_t position, KernelResult node);
  bool wants_device() const { return std::chrono::steady_clock::now() - device_saved_at_ >= interval_; }
  void save_device(const std::function<void(StateArchive&)>& keep_device);

 private:
  const std::chrono::milliseconds interval_;
  mutable std::mutex mutex_;
  std::optional<RunResult> settings_;
  Workload workload_;
  bool isolates_nodes_ = false;
  FinishedNodes nodes_;
  std::string device_;
  std::chrono::steady_clock::time_point device_saved_at_ = std::chrono::steady_clock::now();
};

}  // namespace warpglass
