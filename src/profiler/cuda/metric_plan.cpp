#include "profiler/cuda/metric_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "profiler/cuda/cupti_params.h"
#include "profiler/cuda/libraries.h"
#include "profiler/gpu/backend.h"
#include "profiler/gpu/metric_sets.h"

namespace warpglass::profiler {
namespace {

// Returns the passes that the plan's metrics need, or 0 if one is unknown.
size_t schedule(const MetricHost& host, MetricPlan& plan) {
  std::vector<const char*> names = c_strings(plan.metrics);
  auto add = CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host.get(),
                          .ppMetricNames = names.data(), .numMetrics = names.size());
  if (CUPTI(cuptiProfilerHostConfigAddMetrics)(&add) != CUPTI_SUCCESS) return 0;
  auto size = CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host.get());
  require(CUPTI(cuptiProfilerHostGetConfigImageSize)(&size), "plan the metrics");
  plan.image.resize(size.configImageSize);
  auto image = CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host.get(),
                            .configImageSize = plan.image.size(), .pConfigImage = plan.image.data());
  require(CUPTI(cuptiProfilerHostGetConfigImage)(&image), "plan the metrics");
  auto passes = CUPTI_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, .configImageSize = plan.image.size(),
                             .pConfigImage = plan.image.data());
  require(CUPTI(cuptiProfilerHostGetNumOfPasses)(&passes), "plan the metrics");
  return std::max<size_t>(passes.numOfPasses, 1);
}

[[noreturn]] void refuse_unknown(const std::string& chip, const std::string& metric) {
  const std::string base = metric.substr(0, metric.find('.'));
  std::vector<std::string> candidates;
  for (const MetricDescription& known : describe_metrics(chip)) {
    if (known.name == base) {
      candidates.clear();
      for (const std::string& suffix : known.suffixes) candidates.push_back(base + suffix);
      break;
    }
    candidates.push_back(known.name + metric.substr(base.size()));
  }
  throw InputError("{} has no metric '{}' (see `warpglass profile --list-metrics`){}", chip, printable(metric),
                   suggestion(metric, candidates));
}

// The toolkit's stub loads as a driver does, and then refuses every call.
bool has_driver() try {
  int version = 0;
  return DRIVER(cuDriverGetVersion)(&version) == CUDA_SUCCESS;
} catch (const Unavailable&) {
  return false;
}

// Without a driver, 13.2 crashes in any call, even the one for its version. So it is known by a function that it added.
void require_driver_if_cupti_needs_one() {
  if (dlsym(cupti_library(), "cuptiProfilerHostGetSinglePassSets") == nullptr || has_driver()) return;
  throw Unavailable(
      "CUPTI 13.2 and later need an NVIDIA driver even to list metrics, and none was found; use a machine with one, or "
      "`pip install 'nvidia-cuda-cupti<13.2'` and put its nvidia/cu13/lib first in LD_LIBRARY_PATH");
}

[[noreturn]] void refuse_chip(const std::string& chip, CUptiResult result) {
  auto supported = CUPTI_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params);
  if (CUPTI(cuptiProfilerHostGetSupportedChips)(&supported) == CUPTI_SUCCESS) {
    const std::vector<std::string> chips(supported.ppChipNames, supported.ppChipNames + supported.numChips);
    if (std::find(chips.begin(), chips.end(), chip) == chips.end()) {
      throw Unavailable(
          fmt::format("CUPTI knows no chip '{}'; Hopper is GH100, and a new chip needs a newer CUDA", printable(chip)));
    }
  }
  const char* reason = nullptr;
  CUPTI(cuptiGetResultString)(result, &reason);
  const std::string error = reason != nullptr ? reason : fmt::format("error {}", static_cast<int>(result));
  const char* const cure = result == CUPTI_ERROR_NOT_INITIALIZED
                               ? "; libnvperf_host.so and libnvperf_target.so must be beside libcupti.so"
                               : "";
  throw Unavailable(fmt::format("CUPTI cannot load the metrics of {}: {}{}", printable(chip), error, cure));
}

}  // namespace

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::transform(texts.begin(), texts.end(), pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

MetricHost open_metric_host(const std::string& chip, const std::vector<uint8_t>& availability) {
  require_driver_if_cupti_needs_one();
  auto open = CUPTI_PARAMS(CUpti_Profiler_Host_Initialize_Params, .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING,
                           .pChipName = chip.c_str(),
                           .pCounterAvailabilityImage = availability.empty() ? nullptr : availability.data());
  auto* const close = CUPTI(cuptiProfilerHostDeinitialize);
  const CUptiResult result = CUPTI(cuptiProfilerHostInitialize)(&open);
  if (result != CUPTI_SUCCESS) refuse_chip(chip, result);
  return {open.pHostObject, [close](CUpti_Profiler_Host_Object* host) {
            auto which = CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
            close(&which);
          }};
}

MetricPlan plan_metrics(const std::string& chip, const std::vector<uint8_t>& availability,
                        const std::vector<std::string>& metrics) {
  const auto passes_of = [&](MetricPlan& plan) { return schedule(open_metric_host(chip, availability), plan); };
  MetricPlan whole = {metrics.empty() ? default_metrics() : metrics};
  if (passes_of(whole) == 1) return whole;

  MetricPlan accepted;
  std::vector<std::string> absent;  // the chip has them but this board does not, as with NVLink
  for (const std::string& metric : whole.metrics) {
    MetricPlan trial = {accepted.metrics};
    trial.metrics.push_back(metric);
    const size_t passes = passes_of(trial);
    if (passes == 1) accepted = std::move(trial);
    if (passes == 1 || metrics.empty()) continue;
    MetricPlan alone = {{metric}};
    if (passes == 0) {
      if (schedule(open_metric_host(chip), alone) == 0) refuse_unknown(chip, metric);
      absent.push_back(metric);
      continue;
    }
    throw InputError("'{}' needs {} passes on {} {}, and sampling has only one; leave it out", metric, passes, chip,
                     passes_of(alone) == 1 ? "together with the metrics before it" : "even alone");
  }
  if (accepted.metrics.empty()) throw Unavailable("this GPU offers none of the metrics; choose others");
  if (!absent.empty()) warn(fmt::format("this GPU does not offer {}; sampling the rest", fmt::join(absent, ", ")));
  return accepted;
}

void check_metrics(const std::string& chip, const std::vector<std::string>& metrics) {
  plan_metrics(chip, {}, metrics);
}

std::vector<MetricDescription> describe_metrics(const std::string& chip) {
  const MetricHost host = open_metric_host(chip);
  std::vector<MetricDescription> metrics;
  for (const auto type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    auto list = CUPTI_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, .pHostObject = host.get(), .metricType = type);
    require(CUPTI(cuptiProfilerHostGetBaseMetrics)(&list), "list the metrics");
    for (const std::string& name : std::vector<std::string>(list.ppMetricNames, list.ppMetricNames + list.numMetrics)) {
      MetricDescription& metric = metrics.emplace_back(MetricDescription{name});
      auto about = CUPTI_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, .pHostObject = host.get(),
                                .pMetricName = name.c_str());
      if (CUPTI(cuptiProfilerHostGetMetricProperties)(&about) == CUPTI_SUCCESS && about.pDescription != nullptr) {
        metric.meaning = about.pDescription;
      }
      auto parts = CUPTI_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params, .pHostObject = host.get(), .metricType = type,
                                .pMetricName = name.c_str());
      if (CUPTI(cuptiProfilerHostGetSubMetrics)(&parts) == CUPTI_SUCCESS) {
        metric.suffixes.assign(parts.ppSubMetrics, parts.ppSubMetrics + parts.numOfSubmetrics);
      }
    }
  }
  std::sort(metrics.begin(), metrics.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return metrics;
}

}  // namespace warpglass::profiler
