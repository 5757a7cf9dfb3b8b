#pragma once

#include <atomic>

#include "profiler/gpu/gpu_probe.h"

namespace warpglass::profiler {

// A GPU that hands over prepared samples once it has been stopped. Their times count from each start.
struct ScriptedGpu : CounterSource {
  void start() override {
    origin = wall_now();
    sampling = true;
    ++starts;
  }
  void stop() override { sampling = false; }
  void release() override {}

  std::vector<CounterSample> decode() override {
    std::vector<CounterSample> samples = sampling ? std::vector<CounterSample>() : script;
    for (CounterSample& sample : samples) {
      sample.start += origin;
      sample.end += origin;
    }
    return samples;
  }

  std::vector<CounterSample> script;
  uint64_t origin = 0;
  std::atomic<bool> sampling = false;
  std::atomic<int> starts = 0;
};

// Samples of a whole second, so that no delay of the test looks like a loss.
struct ScriptedProbe {
  ScriptedProbe(std::vector<CounterSample> script, const Path& file) {
    gpu->script = std::move(script);
    gpu->metrics = {"first.sum", "second.sum"};
    gpu->facts.uuid = "abc";
    gpu->decode_period_ns = 10 * kMillisecond;
    probe.configure({.deviceIndex = 1, .samplingFrequencyHz = 1, .outputFile = file});
  }

  ScriptedGpu* gpu = new ScriptedGpu;
  GpuProbe probe{[this](const auto&) { return std::unique_ptr<CounterSource>(gpu); }};
};

inline CounterSample second_number(uint64_t index) {
  return {index * kSecond, (index + 1) * kSecond, {static_cast<double>(index), 1234567.0}};
}

}  // namespace warpglass::profiler
