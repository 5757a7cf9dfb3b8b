// Samples each board's energy, power, clock and temperature through NVML. It only reads, and changes no setting.
#pragma once

#include <profiler_wire.pb.h>

#include "profiler/host/host_probe.h"

namespace warpglass::profiler {

struct PowerConfig {
  uint64_t samplingFrequencyHz = 20;
  uint64_t flushIntervalMs = 5000;
  std::string outputFile;
};

class PowerSampler {
 public:
  // Throws Unavailable without NVML, or if no board gives its energy.
  explicit PowerSampler(const PowerConfig& config);
  ~PowerSampler();
  PowerSampler(const PowerSampler&) = delete;
  PowerSampler& operator=(const PowerSampler&) = delete;

  void sample(wire::PowerMetricsTrace& trace, wire::PowerMetricsTrace& header);

 private:
  void find_boards();

  std::vector<void*> devices_;
  std::vector<wire::PowerBoard> boards_;
};

using PowerProbe = HostProbe<PowerConfig, wire::PowerMetricsTrace, PowerSampler>;

}  // namespace warpglass::profiler
