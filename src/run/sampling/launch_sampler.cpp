#include "run/sampling/launch_sampler.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/device.h"

namespace warpglass {
namespace {

constexpr double kWantedStandardError = 0.0025;  // of the total
constexpr double kStandardErrorsInInterval = 3;
// Samples are the earliest members, and some follow a warm-up that is only approximate.
constexpr double kAllowanceForBias = 0.003;
// In the units of NodeWork::size(). Below it, most of a launch's emulation is set-up, which one thread does.
constexpr double kLargestSmallLaunch = 6'000'000;

constexpr size_t kLeastNodesInObstacle = 100;

void scale_time(KernelTiming& timing, double scale) {
  timing.nanoseconds *= scale;
  timing.cycles = std::llround(scale * static_cast<double>(timing.cycles));
}

void start_no_sooner(KernelResult& result, double earliest) {
  const double too_soon = std::min(earliest - result.start_ns.value(), result.timing.value().nanoseconds);
  if (too_soon <= 0) return;
  *result.start_ns += too_soon;
  scale_time(*result.timing, 1 - too_soon / result.timing->nanoseconds);
}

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
  const Stratum& stratum = samples_[segment.stratum];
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
  Progress& own = segments_[decided_++];
  own.is_timed = true;
  own.is_sample = segment.lead_in >= timed_since_;
  samples_[segment.stratum].promised += own.is_sample ? 1 : 0;
}

void LaunchSampler::record(size_t position, double end_ns, bool has_failed) {
  const size_t index = segment_at(position);
  Progress& own = segments_[index];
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
  Progress& own = segments_[index];
  const double before = index == 0 || isolates_nodes_ ? 0 : segments_[index - 1].end_ns;
  own.end_ns = std::max(own.end_ns, before);
  own.added_ns = own.end_ns - before;
  if (!own.is_timed) return;
  Stratum& stratum = samples_[segment.stratum];
  if (own.is_sample || stratum.fit.count() == 0) stratum.latest = index;
  if (own.has_failed && std::exchange(own.is_sample, false)) --stratum.promised;
  if (!own.is_sample) return;
  const double mean_before = stratum.fit.mean();
  stratum.fit.add(segment.size, own.added_ns);
  known_ns_ += sum_of(strata_.members[segment.stratum], stratum.fit.mean() - mean_before);
}

double LaunchSampler::stand_in_nanoseconds(size_t position, const std::vector<KernelResult>& results) const {
  const Segment& segment = strata_.segments[segment_at(position)];
  const Stratum& stratum = samples_[segment.stratum];
  if (stratum.fit.count() == 0) return 0;
  const std::optional<KernelTiming>& like =
      results[strata_.segments[stratum.latest].first + position - segment.first].timing;
  return like ? like->nanoseconds : 0;
}

void LaunchSampler::warm(Device& device, size_t position) {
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

void LaunchSampler::copy_result(size_t from, size_t to, std::vector<KernelResult>& results) const {
  const KernelResult& sample = results[from];
  KernelResult& result = results[to];
  result.header = nodes_[to].header;
  result.timing = sample.timing;
  result.start_ns = sample.start_ns;
  result.error = sample.error;
  result.is_steered_by_clock = sample.is_steered_by_clock;
  if (workload_.nodes[to].kind == NodeKind::launch) result.reused_from = sample.index;
  if (!result.timing) return;
  result.timing->observation.reset();
  result.timing->samples.clear();
}

double LaunchSampler::estimate(std::vector<KernelResult>& results) const {
  const std::vector<Segment>& all = strata_.segments;
  std::vector<std::map<double, size_t>> by_size(samples_.size());
  for (size_t index = 0; index < all.size(); ++index) {
    if (segments_[index].is_sample) by_size[all[index].stratum][all[index].size] = index;
    // From here on, a start counts from the end of the segments before.
    for (size_t position = all[index].first; position < all[index].end; ++position) {
      if (std::optional<double>& start = results[position].start_ns)
        *start -= segments_[index].end_ns - segments_[index].added_ns;
    }
  }

  std::vector<double> added(all.size());
  std::vector<std::pair<size_t, double>> others(samples_.size());  // how many, and their sizes
  double estimated_ns = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    const Segment& segment = all[index];
    const Stratum& stratum = samples_[segment.stratum];
    const Progress& own = segments_[index];
    added[index] = own.added_ns;
    if (own.is_sample || own.has_failed || (own.is_timed && stratum.fit.count() == 0)) continue;
    const std::map<double, size_t>& candidates = by_size[segment.stratum];
    const auto nearest = std::ranges::min_element(
        candidates, {}, [&](const auto& each) { return std::fabs(each.first - segment.size); });
    const size_t like = nearest != candidates.end() ? nearest->second : stratum.latest;
    const double like_ns = segments_[like].added_ns;
    const double scale =
        stratum.fit.count() != 0 && like_ns > 0 ? std::max(0.0, stratum.fit.at(segment.size)) / like_ns : 1;
    added[index] = scale * like_ns;
    estimated_ns += added[index];
    ++others[segment.stratum].first;
    others[segment.stratum].second += segment.size;
    for (size_t position = segment.first; position < segment.end; ++position) {
      copy_result(all[like].first + position - segment.first, position, results);
      KernelResult& result = results[position];
      if (!result.timing) continue;
      result.start_ns = scale * result.start_ns.value_or(0);
      scale_time(*result.timing, scale);
    }
  }

  double now = 0;
  double earliest = 0;
  for (size_t index = 0; index < all.size(); now += added[index++]) {
    for (size_t position = all[index].first; position < all[index].end; ++position) {
      KernelResult& result = results[position];
      if (!result.start_ns) continue;
      *result.start_ns += now;
      // A sample deep in a chain of dependent launches began earlier than one near its head can.
      if (result.reused_from && result.timing) start_no_sooner(result, earliest);
      if (position == all[index].first) earliest = *result.start_ns;
    }
  }
  double variance = 0;
  for (size_t stratum = 0; stratum < samples_.size(); ++stratum) {
    if (samples_[stratum].fit.count() != 0)
      variance += samples_[stratum].fit.variance_of_sum(others[stratum].first, others[stratum].second);
  }
  return kStandardErrorsInInterval * std::sqrt(variance) + kAllowanceForBias * estimated_ns;
}

void LaunchSampler::keep(StateArchive& archive) {
  archive(segments_, samples_, decided_, closed_, warmed_, timed_since_, known_ns_, timed_size_, unseen_size_);
}

}  // namespace warpglass
