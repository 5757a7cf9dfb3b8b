#include "run/sampling/launch_sampler.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/device.h"

namespace warpglass {
namespace {

constexpr double kWantedStandardError = 0.0025;  // of the total
// In the units of NodeWork::size(). Below it, most of a launch's emulation is set-up, which one thread does.
constexpr double kLargestSmallLaunch = 6'000'000;

constexpr size_t kLeastNodesInObstacle = 100;

double sum_of(size_t count, double each) { return static_cast<double>(count) * each; }

}  // namespace

LaunchSampler::LaunchSampler(const Workload& workload, std::vector<NodeWork> nodes, const GpuConfig& gpu,
                             const RunRules& rules)
    : workload_(workload),
      nodes_(std::move(nodes)),
      strata_(stratify(workload, nodes_, gpu, rules)),
      l2_bytes_(gpu.l2.size * (1 << 20)),
      isolates_nodes_(rules.isolates_nodes),
      segments_(strata_.segments.size()),
      samples_(strata_.members.size()) {
  std::vector<size_t> seen(samples_.size());
  for (const Segment& segment : strata_.segments) unseen_size_ += seen[segment.stratum]++ < 2 ? segment.size : 0;
}

std::optional<std::string> LaunchSampler::obstacle() const {
  const Segment& longest =
      *std::ranges::max_element(strata_.segments, {}, [](const Segment& each) { return each.end - each.first; });
  const size_t length = longest.end - longest.first;
  if (length < kLeastNodesInObstacle || 2 * length <= nodes_.size()) return std::nullopt;
  return fmt::format(
      "{} of the {} nodes are all timed, since their streams do not meet in between; to sample them, leave out the "
      "side streams' work with --kernels",
      with_commas(length), with_commas(nodes_.size()));
}

size_t LaunchSampler::segment_at(size_t position) const {
  return std::ranges::upper_bound(strata_.segments, position, {}, &Segment::end) - strata_.segments.begin();
}

bool LaunchSampler::is_timed(size_t position) {
  const size_t index = segment_at(position);
  while (decided_ <= index) decide_next();
  return segments_[index].is_timed;
}

// Each stratum may add to the total's variance in proportion to its share of the time.
bool LaunchSampler::is_wanted(const Segment& segment) const {
  const StratumSamples& stratum = samples_[segment.stratum];
  if (segment.must_be_sample || stratum.promised == 0) return true;
  if (stratum.fit.count() < std::min<size_t>(stratum.promised, 2)) return stratum.promised < 2;
  const size_t members = strata_.members[segment.stratum];
  const double time = std::fabs(sum_of(members, stratum.fit.mean()));
  const double variance = stratum.fit.variance() * static_cast<double>(members * (members - stratum.promised)) /
                          static_cast<double>(stratum.promised);
  return variance > kWantedStandardError * kWantedStandardError * known_ns_ * time;
}

void LaunchSampler::decide_next() {
  const std::vector<Segment>& all = strata_.segments;
  for (size_t index = decided_; index < all.size() && index <= decided_ + kLongestLeadIn; ++index) {
    if (all[index].lead_in < timed_since_ || all[index].lead_in > decided_ || !is_wanted(all[index])) continue;
    while (decided_ <= index) time_next();
    return;
  }
  timed_since_ = ++decided_;
}

void LaunchSampler::time_next() {
  const Segment& segment = strata_.segments[decided_];
  SegmentProgress& own = segments_[decided_++];
  own.is_timed = true;
  own.is_sample = segment.lead_in >= timed_since_;
  samples_[segment.stratum].promised += own.is_sample ? 1 : 0;
}

void LaunchSampler::record(size_t position, double end_ns, bool has_failed) {
  const size_t index = segment_at(position);
  SegmentProgress& own = segments_[index];
  if (own.is_timed) timed_size_ += nodes_[position].size();
  if (own.is_sample && samples_[strata_.segments[index].stratum].fit.count() < 2)
    unseen_size_ -= nodes_[position].size();
  ++own.ended_nodes;
  own.end_ns = std::max(own.end_ns, end_ns);
  own.has_failed |= has_failed;
  const auto has_ended = [&](size_t each) {
    return segments_[each].ended_nodes == strata_.segments[each].end - strata_.segments[each].first;
  };
  while (closed_ < decided_ && has_ended(closed_)) close_next();
}

void LaunchSampler::close_next() {
  const size_t index = closed_++;
  const Segment& segment = strata_.segments[index];
  SegmentProgress& own = segments_[index];
  const double before = index == 0 || isolates_nodes_ ? 0 : segments_[index - 1].end_ns;
  own.end_ns = std::max(own.end_ns, before);
  own.added_ns = own.end_ns - before;
  if (!own.is_timed) return;
  StratumSamples& stratum = samples_[segment.stratum];
  if (own.is_sample || stratum.fit.count() == 0) stratum.latest = index;
  if (own.has_failed && std::exchange(own.is_sample, false)) --stratum.promised;
  if (!own.is_sample) return;
  const double mean_before = stratum.fit.mean();
  stratum.fit.add(segment.size, own.added_ns);
  known_ns_ += sum_of(strata_.members[segment.stratum], stratum.fit.mean() - mean_before);
}

double LaunchSampler::stand_in_nanoseconds(size_t position, const std::vector<KernelResult>& results) const {
  const Segment& segment = strata_.segments[segment_at(position)];
  const StratumSamples& stratum = samples_[segment.stratum];
  if (stratum.fit.count() == 0) return 0;
  const std::optional<KernelTiming>& like =
      results[strata_.segments[stratum.latest].first + position - segment.first].timing;
  return like ? like->nanoseconds : 0;
}

void LaunchSampler::warm(TimedDevice& device, size_t position) {
  const size_t index = segment_at(position);
  const size_t first_cold = std::exchange(warmed_, std::max(warmed_, index + 1));
  if (first_cold >= index || isolates_nodes_) return;
  size_t node = strata_.segments[index].first;
  double bytes = 0;
  while (node > strata_.segments[first_cold].first && bytes < l2_bytes_)
    bytes += static_cast<double>(nodes_[--node].work.bytes);
  for (; node < strata_.segments[index].first; ++node) {
    const LaunchWork& work = nodes_[node].work;
    device.warm({work.read, work.written, work.bytes, node});
  }
}

double LaunchSampler::progress() const {
  return timed_size_ / std::max(1.0, timed_size_ + std::max(unseen_size_, 0.0));
}

std::vector<size_t> LaunchSampler::small_launches_ahead(size_t position, size_t most) const {
  std::vector<size_t> ahead;
  for (size_t node = position; node < std::min(nodes_.size(), position + most); ++node) {
    const size_t index = segment_at(node);
    const bool is_likely = index < decided_ ? segments_[index].is_timed
                                            : is_wanted(strata_.segments[index]) || index < decided_ + kLongestLeadIn;
    if (is_likely && workload_.nodes[node].kind == NodeKind::launch && nodes_[node].size() < kLargestSmallLaunch)
      ahead.push_back(node);
  }
  return ahead;
}

double LaunchSampler::estimate(std::vector<KernelResult>& results) const {
  return estimate_results(workload_, nodes_, strata_, segments_, samples_, results);
}

void LaunchSampler::keep(StateArchive& archive) {
  archive(segments_, samples_, decided_, closed_, warmed_, timed_since_, known_ns_, timed_size_, unseen_size_);
}

}  // namespace warpglass
