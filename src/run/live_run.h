// Times a workload that a running program is still adding to.
#pragma once

#include <set>

#include "run/advice/adviser.h"
#include "run/runner.h"

namespace warpglass {

struct IssuedNode {
  Node node;  // a launch has its index among all of the program's
  // Of a launch: its trace, or else why there is none.
  Path trace;
  std::string error;
  std::optional<LaunchHeader> failed_header;
};

// Nodes wait until someone asks for their time, or until there are many. They are then timed as one batch, on a device
// that lasts; a later node cannot overlap them. A run of one batch gives what `sim` gives for its capture.
class LiveRun {
 public:
  LiveRun(const GpuConfig& gpu, RunOptions options);
  ~LiveRun();

  // Edges name nodes by their positions. The trace is removed once it has been timed.
  void add(IssuedNode issued);
  size_t size() const { return ends_.size() + pending_.size(); }
  // Those that no other waits for.
  const std::set<size_t>& last_nodes() const { return unawaited_; }
  // In nanoseconds, when the last of them ends.
  double end_of(const std::vector<size_t>& nodes);
  void flush_l2();
  void leave_out(const std::string& what) { ++run_.omissions[what]; }

  // Of all so far. After the last node, say so: a lone launch is then timed as `sim` times one.
  const RunResult& results(bool is_whole = false);

 private:
  bool ends_batch(const Node& next) const;
  void time_pending(bool is_whole = false);
  RunInput pending_input() const;
  void take_batch(RunResult batch);

  RunOptions options_;
  RunResult run_;
  Adviser adviser_;
  std::unique_ptr<LastingDevice> lasting_;
  std::vector<double> ends_;  // of the nodes that have been timed
  double last_end_ = 0;
  std::vector<IssuedNode> pending_;
  std::set<size_t> unawaited_;
  uint64_t pending_bytes_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace warpglass
