#pragma once

#include "base/state_archive.h"
#include "run/sampling/estimation.h"

namespace warpglass {

class TimedDevice;

// Chooses, as a run goes on, which segments are timed, and estimates the others from those. Nodes are named by their
// positions, and are asked about in an order that their edges allow.
class LaunchSampler {
 public:
  LaunchSampler(const Workload& workload, std::vector<NodeWork> nodes, const GpuConfig& gpu, const RunRules& rules);

  // Why little can be saved, if so.
  std::optional<std::string> obstacle() const;

  bool is_timed(size_t position);
  // How long a node that is not timed should keep its successors waiting.
  double stand_in_nanoseconds(size_t position, const std::vector<KernelResult>& results) const;
  // Before a timed node: puts in L2 what the nodes that were passed over would have left there.
  void warm(TimedDevice& device, size_t position);
  // Any node has ended, at this time of the run. An isolated one's is its own length.
  void record(size_t position, double end_ns, bool has_failed);

  // The share of the work that is behind, by what is likely still to be timed.
  double progress() const;
  // The small launches from this one on that are likely to be timed.
  std::vector<size_t> small_launches_ahead(size_t position, size_t most) const;

  // Gives every node its result and its place in time. Returns how far the total may be off, in nanoseconds.
  double estimate(std::vector<KernelResult>& results) const;

  void keep(StateArchive& archive);

 private:
  size_t segment_at(size_t position) const;
  bool is_wanted(const Segment& segment) const;
  void decide_next();
  void time_next();
  void close_next();

  const Workload& workload_;
  const std::vector<NodeWork> nodes_;
  const Strata strata_;
  const double l2_bytes_;
  const bool isolates_nodes_;
  std::vector<SegmentProgress> segments_;
  std::vector<StratumSamples> samples_;
  size_t decided_ = 0, closed_ = 0, warmed_ = 0;  // segments
  size_t timed_since_ = 0;                        // all from this one to the last decided are timed
  double known_ns_ = 0;                           // of all members of the strata that have samples
  double timed_size_ = 0, unseen_size_ = 0;
};

}  // namespace warpglass
