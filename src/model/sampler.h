#pragma once

#include "model/engine/time.h"
#include "model/simulator.h"

namespace warpglass {

// Cuts one launch's counts into intervals. Times are from its start.
class Sampler {
 public:
  explicit Sampler(const SimulationOptions& options)
      : interval_ns(options.sample_interval_ns), most_samples_(options.most_samples) {}

  bool is_due(double nanoseconds) const { return nanoseconds >= interval_ns * (samples.size() + 1); }

  void add(Cycle now, const Counters& so_far) {
    samples.push_back({now - std::min(now, sampled_to_), so_far - sampled_});
    sampled_to_ = now;
    sampled_ = so_far;
    if (samples.size() != most_samples_) return;
    for (size_t i = 0; i < samples.size(); i += 2)
      samples[i / 2] = {samples[i].cycles + samples[i + 1].cycles, samples[i].counters += samples[i + 1].counters};
    samples.resize(samples.size() / 2);
    interval_ns *= 2;
  }

  std::vector<CounterSample> samples;
  double interval_ns;

 private:
  size_t most_samples_;
  Cycle sampled_to_ = 0;
  Counters sampled_;
};

}  // namespace warpglass
