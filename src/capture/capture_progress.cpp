#include "capture/capture_progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"
#include "base/text.h"
#include "capture/summary.h"
#include "workload/filter.h"

namespace warpglass {
namespace {

constexpr double kLongestPause = 30;
constexpr double kSlowSeconds = 15;
constexpr double kLargeBytes = 512 << 20;
// A larger limit is there as a guard, and says nothing of the end.
constexpr uint64_t kMostPlannedLaunches = 1'000'000;

uint64_t most_launches_of(const CaptureSettings& settings) {
  uint64_t most = settings.most_launches;
  for (const LaunchFilter& filter :
       {LaunchFilter(settings.launch_filter), LaunchFilter::of_numbers_from_one(settings.launches)}) {
    if (filter.takes_all() || filter.needs_header()) continue;
    uint64_t chosen = 0;
    for (const auto& [first, last] : filter.ranges()) chosen += std::min(last - first, kMostPlannedLaunches) + 1;
    most = std::min(most, chosen);
  }
  return most;
}

}  // namespace

CaptureProgress::CaptureProgress(const CaptureSettings& settings)
    : most_(most_launches_of(settings)), may_advise_(!settings.is_lean) {}

std::string CaptureProgress::lines(const State& state, double launch_began, double fraction) {
  if (state.seconds < due_) return "";
  due_ = state.seconds + std::min(state.seconds, kLongestPause);
  const uint64_t total = expected_ > state.launches      ? std::min(expected_, most_)
                         : most_ <= kMostPlannedLaunches ? most_
                                                         : 0;
  const double of_launch = fraction > 0 ? (state.seconds - launch_began) * (1 - fraction) / fraction : 0;
  const double done = static_cast<double>(state.launches) + fraction;
  const double growth = total > state.launches && done > 0 ? static_cast<double>(total) / done : 1;
  const double left = std::max(of_launch, state.seconds * (growth - 1));

  std::string text = fmt::format("warpglass: captured {}{} launches, {}, in {}", with_commas(state.launches),
                                 total != 0 ? " of " + with_commas(total) : "", size_in_words(state.bytes),
                                 minutes_and_seconds(state.seconds));
  if (total != 0 && done > 0) {
    text += fmt::format("; about {} left", minutes_and_seconds(left));
  } else if (of_launch >= 1) {
    text += fmt::format("; about {} left of the next", minutes_and_seconds(left));
  } else if (done > 0) {
    text += fmt::format("; about {} for each 1,000 more", minutes_and_seconds(1000 * state.seconds / done));
  }
  const bool is_heavy = state.seconds + left > kSlowSeconds || static_cast<double>(state.bytes) * growth > kLargeBytes;
  if (is_heavy && std::exchange(may_advise_, false))
    text += "\nwarpglass: this capture is going to be slow or large; `capture --lean` saves only what timing needs";
  return text + '\n';
}

}  // namespace warpglass
