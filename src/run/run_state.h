#pragma once

#include <future>
#include <mutex>
#include <set>

#include "model/frontend/launch_path.h"
#include "run/profiler_history.h"
#include "run/run_journal.h"
#include "run/sampling/launch_sampler.h"
#include "run/trace_cache.h"
#include "run/traces_ahead.h"

namespace warpglass {

// What the devices of a run share: where traces come from, and where results and warnings go. Nodes are named by their
// positions. Threads may use it together, each for its own nodes.
class RunState {
 public:
  RunState(const std::vector<LaunchInput>& launches, const Workload& workload, const GpuConfig& gpu,
           const RunOptions& options, const RunRules& rules);

  bool is_timed(size_t position) { return !sampler || sampler->is_timed(position); }
  // Throws what the emulator and the readers do.
  std::unique_ptr<TraceFile> trace_of(size_t position, int threads, const ProgressCallback& progress);
  // Makes what the first trace_of() will give or throw.
  void make_first_trace();
  // The launch's copies from the host that no node times.
  std::vector<AddressRange> untimed_copies(size_t position) const;

  // Call while handling an exception of the node's. Records it, or throws it on if it ends the run. Returns true
  // instead if a damaged trace has left the cache, and the node should be tried again.
  bool should_retry(size_t position);
  void warn(const std::string& text);
  // The node's result is whole.
  void deliver(size_t position);
  // Delivers the node's result from the run that this one resumes. False if there is none.
  bool recall(size_t position);

  RunResult take_results();

  const Workload& workload;
  const GpuConfig& gpu;
  const RunOptions& options;
  const RunRules& rules;
  const std::vector<LaunchPath> paths;
  const std::vector<ProfilerHistory> history;  // empty unless a capture from a GPU runs cold
  std::vector<KernelResult> results;           // of copies and memsets too
  std::optional<LaunchSampler> sampler;        // for RunOptions::reuse, which has one thread

 private:
  RunResult settings() const;
  void announce(size_t position);
  std::vector<size_t> launches_ahead(size_t position, size_t most) const;
  void warn_about(const TraceInfo& trace);

  const std::vector<LaunchInput>& launches_;
  const TraceCache cache_;
  const uint32_t captured_sms_;
  TracesAhead traces_ahead_;
  std::future<std::unique_ptr<TraceFile>> first_trace_;
  std::set<Address> copied_to_;
  std::mutex mutex_;
  std::vector<bool> done_;
  size_t delivered_ = 0;
  std::set<size_t> retried_;
  std::set<std::string> warnings_;
};

}  // namespace warpglass
