#include "capture/selection.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "workload/filter.h"

namespace warpglass {
namespace {

constexpr size_t kMostRememberedNames = 4096;

bool any_holds(const std::vector<NumberRange>& ranges, uint64_t number) {
  return ranges.empty() ||
         std::any_of(ranges.begin(), ranges.end(), [&](const NumberRange& range) { return range.holds(number); });
}

uint64_t last_of(const std::vector<NumberRange>& ranges) {
  uint64_t last = ranges.empty() ? UINT64_MAX : 0;
  for (const NumberRange& range : ranges) last = std::max(last, range.last);
  return last;
}

bool matches_wildcards(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace

bool Selection::NameFilter::remember(const std::string& name, const std::function<bool(const std::string&)>& matches) {
  if (names_seen_.size() < kMostRememberedNames) names_seen_.insert(name);
  bool accepted = false;
  for (const std::string& pattern : patterns_) {
    if (!matches(pattern)) continue;
    matched_patterns_.insert(pattern);
    accepted = true;
  }
  return accepted;
}

bool Selection::NameFilter::accepts(const std::string& name) {
  return remember(name, [&](const std::string& pattern) { return matches_wildcards(pattern, name); });
}

void Selection::NameFilter::note_kernel(const std::string& mangled, bool are_parts) {
  if (!is_set()) return;
  remember(plain_kernel_name(mangled), [&](const std::string& pattern) {
    return (are_parts ? LaunchFilter::of_name_parts({pattern}) : LaunchFilter(pattern)).takes_name(mangled);
  });
}

void Selection::NameFilter::add_hints(std::vector<std::string>& hints) const {
  for (const std::string& pattern : patterns_) {
    if (matched_patterns_.contains(pattern)) continue;
    hints.push_back(fmt::format("no launch had the {} '{}'{}", subject_, pattern,
                                suggestion(pattern, {names_seen_.begin(), names_seen_.end()})));
  }
}

Selection::Selection(const CaptureSettings& settings)
    : filter_(std::make_shared<LaunchFilter>(settings.launch_filter)),
      numbers_(std::make_shared<LaunchFilter>(LaunchFilter::of_numbers_from_one(settings.launches))),
      parts_(std::make_shared<LaunchFilter>(LaunchFilter::of_name_parts(settings.kernels))),
      calls_(parse_number_ranges(settings.calls, "--calls")),
      tracer_filter_(settings.tracer_filter),
      kernel_names_("kernel name", filter_->names()),
      kernel_parts_("kernel name", settings.kernels),
      layer_names_("layer", settings.layers),
      range_names_("NVTX range", settings.nvtx_ranges),
      profiler_range_(settings.profiler_range),
      last_launch_(std::min(std::min({filter_->last_index(), numbers_->last_index(), UINT64_MAX - 1}) + 1,
                            tracer_filter_.last_number())),
      has_tracer_filter_(!trim(settings.tracer_filter).empty()) {}

const char* Selection::why_outside(const Scope& scope, std::optional<uint64_t>& call) {
  // The calls of the outermost marks that the filters accept.
  std::optional<uint64_t> layer_call;
  std::optional<uint64_t> range_call;
  for (auto mark = scope.marks.rbegin(); mark != scope.marks.rend(); ++mark) {
    if (mark->kind == Mark::Kind::torch_module || mark->kind == Mark::Kind::torch_operator) continue;
    if (mark->kind == Mark::Kind::layer) {
      if (!layer_names_.is_set() || layer_names_.accepts(mark->name)) layer_call = mark->call;
    } else if (range_names_.is_set() && range_names_.accepts(mark->name)) {
      range_call = mark->call;
    }
  }
  call = range_call ? range_call : layer_call;

  if (layer_names_.is_set() && !layer_call) return "outside the chosen layers";
  if (!scope.switched_on && !layer_call) return "outside the hooked layers, with the switch off";
  if (range_names_.is_set() && !range_call) return "outside the chosen NVTX ranges";
  if (profiler_range_ && !scope.profiling) return "outside cudaProfilerStart and cudaProfilerStop";
  return nullptr;
}

const char* Selection::consider(const std::string& kernel, const Scope& scope) {
  const uint64_t index = seen_++;
  const auto [entry, is_new] = kernels_.try_emplace(kernel);
  if (is_new) {
    entry->second = {filter_->takes_name(kernel), parts_->takes(index, kernel, "")};
    kernel_names_.note_kernel(kernel, false);
    kernel_parts_.note_kernel(kernel, true);
  }
  const uint64_t kernel_call = ++entry->second.launches;

  std::optional<uint64_t> marked_call;
  if (const char* const reason = why_outside(scope, marked_call)) return reason;
  if (marked_call && *marked_call > last_of(calls_)) past_last_call_ = true;
  if (!numbers_->takes_index(index)) return "outside the chosen launch numbers";
  const bool is_chosen = filter_->takes_index(index) || entry->second.has_name || filter_->takes_tag(scope.tag());
  if (!is_chosen || !entry->second.has_part) return "not among the chosen kernels";
  if (!tracer_filter_.accepts(seen_, kernel)) return "outside DYNAMIC_KERNEL_RANGE";
  if (!any_holds(calls_, marked_call.value_or(kernel_call))) return "outside the chosen calls";
  return nullptr;
}

const char* Selection::consider_other_work(const Scope& scope) {
  std::optional<uint64_t> call;
  if (const char* const reason = why_outside(scope, call)) return reason;
  const auto lies_between = [&](const LaunchFilter& filter) {
    return filter.takes_all() || (seen_ > 0 && filter.takes_index(seen_ - 1) && filter.takes_index(seen_));
  };
  if (!lies_between(*numbers_)) return "not between the chosen launch numbers";
  if (!lies_between(*filter_) && !filter_->takes_tag(scope.tag())) return "outside the chosen launches";
  if (kernel_parts_.is_set() || has_tracer_filter_ || (!calls_.empty() && !call)) return "only kernels were chosen";
  if (call && !any_holds(calls_, *call)) return "outside the chosen calls";
  return nullptr;
}

std::vector<std::string> Selection::hints() const {
  std::vector<std::string> hints;
  if (seen_ == 0) return hints;
  for (const NameFilter* const filter : {&kernel_names_, &kernel_parts_, &layer_names_, &range_names_})
    filter->add_hints(hints);
  return hints;
}

}  // namespace warpglass
