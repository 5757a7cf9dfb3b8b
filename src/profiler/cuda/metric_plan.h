#pragma once

#include <cupti_profiler_host.h>

#include <memory>
#include <string>
#include <vector>

namespace warpglass::profiler {

// CUPTI's knowledge of one chip's metrics. One thread at a time may use it.
using MetricHost = std::shared_ptr<CUpti_Profiler_Host_Object>;

// `availability` may be empty for a chip that CUPTI knows.
MetricHost open_metric_host(const std::string& chip, const std::vector<uint8_t>& availability = {});

struct MetricPlan {
  std::vector<std::string> metrics;
  std::vector<uint8_t> image;  // what programs the hardware
};

// Refuses, by name, a metric that is unknown or needs a second pass. With none given, takes the default ones that fit.
MetricPlan plan_metrics(const std::string& chip, const std::vector<uint8_t>& availability,
                        const std::vector<std::string>& metrics);

std::vector<const char*> c_strings(const std::vector<std::string>& texts);

}  // namespace warpglass::profiler
