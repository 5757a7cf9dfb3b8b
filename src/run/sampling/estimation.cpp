#include "run/sampling/estimation.h"

#include <algorithm>
#include <cmath>

namespace warpglass {
namespace {

constexpr double kStandardErrorsInInterval = 3;
// Most samples are the earliest members of their strata.
constexpr double kAllowanceForBias = 0.003;
// Of a sample whose caches were warmed in place of launches that were passed over.
constexpr double kSpreadAfterWarmUp = 0.03;

void scale_time(KernelTiming& timing, double scale) {
  timing.nanoseconds *= scale;
  timing.cycles = std::llround(scale * static_cast<double>(timing.cycles));
  timing.cycles_of_faster_gpc = std::llround(scale * static_cast<double>(timing.cycles_of_faster_gpc));
}

class Estimation {
 public:
  Estimation(const Workload& workload, const std::vector<NodeWork>& nodes, const Strata& strata,
             const std::vector<SegmentProgress>& progress, const std::vector<StratumSamples>& samples,
             std::vector<KernelResult>& results)
      : workload_(workload),
        nodes_(nodes),
        segments_(strata.segments),
        progress_(progress),
        samples_(samples),
        results_(results),
        by_size_(samples.size()),
        others_(samples.size()) {}

  double run() {
    for (size_t index = 0; index < segments_.size(); ++index) {
      const Segment& segment = segments_[index];
      if (progress_[index].is_sample) by_size_[segment.stratum][segment.size] = index;
      // Until they are laid out, starts count from the end of the segments before.
      shift(segment, progress_[index].added_ns - progress_[index].end_ns);
    }
    std::vector<double> added_ns(segments_.size());
    for (size_t index = 0; index < segments_.size(); ++index)
      added_ns[index] = keeps_own_time(index) ? progress_[index].added_ns : estimate(segments_[index]);
    lay_out(added_ns);
    return kStandardErrorsInInterval * std::sqrt(variance()) + kAllowanceForBias * estimated_ns_;
  }

 private:
  // The members of a stratum that are estimated.
  struct Others {
    size_t count = 0;
    double sizes = 0;
  };

  std::span<KernelResult> results_of(const Segment& segment) {
    return std::span(results_).subspan(segment.first, segment.end - segment.first);
  }

  void shift(const Segment& segment, double nanoseconds) {
    for (KernelResult& result : results_of(segment)) {
      if (result.start_ns) *result.start_ns += nanoseconds;
    }
  }

  bool keeps_own_time(size_t index) const {
    const SegmentProgress& own = progress_[index];
    return own.is_sample || own.has_failed || (own.is_timed && by_size_[segments_[index].stratum].empty());
  }

  size_t nearest_sample(const Segment& segment) const {
    const std::map<double, size_t>& sizes = by_size_[segment.stratum];
    if (sizes.empty()) return samples_[segment.stratum].latest;
    const auto above = sizes.lower_bound(segment.size);
    if (above == sizes.begin()) return above->second;
    const auto below = std::prev(above);
    return (above == sizes.end() || segment.size - below->first < above->first - segment.size ? below : above)->second;
  }

  // Returns the time that it adds.
  double estimate(const Segment& segment) {
    const TimeFit& fit = samples_[segment.stratum].fit;
    const size_t like = nearest_sample(segment);
    const double like_ns = progress_[like].added_ns;
    const double scale = fit.count() != 0 && like_ns > 0 ? std::max(0.0, fit.at(segment.size)) / like_ns : 1;
    for (size_t position = segment.first; position < segment.end; ++position)
      copy_result(segments_[like].first + position - segment.first, position, scale);
    ++others_[segment.stratum].count;
    others_[segment.stratum].sizes += segment.size;
    estimated_ns_ += scale * like_ns;
    return scale * like_ns;
  }

  void copy_result(size_t from, size_t to, double scale) {
    const KernelResult& sample = results_[from];
    KernelResult& result = results_[to];
    result.header = nodes_[to].header;
    if (!result.header.operands) result.header.operands = sample.header.operands;
    result.timing = sample.timing;
    result.start_ns = scale * sample.start_ns.value_or(0);
    result.error = sample.error;
    result.advice = sample.advice;
    result.calls_driver = sample.calls_driver;
    result.tensor_input_bits = sample.tensor_input_bits;
    result.uses_wgmma = sample.uses_wgmma;
    result.is_steered_by_clock = sample.is_steered_by_clock;
    if (workload_.nodes[to].kind == NodeKind::launch) result.reused_from = sample.index;
    if (!result.timing) return;
    result.timing->observation.reset();
    result.timing->samples.clear();
    scale_time(*result.timing, scale);
  }

  // A sample deep in a chain of dependent launches began earlier than a member near its head can.
  void lay_out(const std::vector<double>& added_ns) {
    double now = 0;
    double earliest = 0;
    for (size_t index = 0; index < segments_.size(); now += added_ns[index++]) {
      shift(segments_[index], now);
      for (KernelResult& result : results_of(segments_[index])) {
        if (!result.reused_from || !result.timing || !result.start_ns) continue;
        const double too_soon = std::min(earliest - *result.start_ns, result.timing->nanoseconds);
        if (too_soon <= 0) continue;
        *result.start_ns += too_soon;
        scale_time(*result.timing, 1 - too_soon / result.timing->nanoseconds);
      }
      earliest = results_[segments_[index].first].start_ns.value_or(earliest);
    }
  }

  double variance() const {
    double sum = 0;
    for (size_t stratum = 0; stratum < samples_.size(); ++stratum) {
      const TimeFit& fit = samples_[stratum].fit;
      if (fit.count() != 0) sum += fit.variance_of_sum(others_[stratum].count, others_[stratum].sizes);
    }
    const auto first_passed_over = std::ranges::find(progress_, false, &SegmentProgress::is_timed);
    for (const SegmentProgress& each : std::span(first_passed_over, progress_.end()))
      sum += each.is_sample ? std::pow(kSpreadAfterWarmUp * each.added_ns, 2) : 0;
    return sum;
  }

  const Workload& workload_;
  const std::vector<NodeWork>& nodes_;
  const std::vector<Segment>& segments_;
  const std::vector<SegmentProgress>& progress_;
  const std::vector<StratumSamples>& samples_;
  std::vector<KernelResult>& results_;
  std::vector<std::map<double, size_t>> by_size_;  // each stratum's samples
  std::vector<Others> others_;
  double estimated_ns_ = 0;
};

}  // namespace

double estimate_results(const Workload& workload, const std::vector<NodeWork>& nodes, const Strata& strata,
                        const std::vector<SegmentProgress>& progress, const std::vector<StratumSamples>& samples,
                        std::vector<KernelResult>& results) {
  return Estimation(workload, nodes, strata, progress, samples, results).run();
}

}  // namespace warpglass
