#pragma once

#include "profiler/support/messages.h"
#include "profiler/support/settings.h"
#include "profiler/support/trace_file.h"

namespace warpglass::profiler {

// The life of the system, disk and power probes. A Sampler takes its first readings when it is made from a
// Config, and sample(trace, header) then reports what happened since the last ones.
template <class Config, class Trace, class Sampler>
class HostProbe {
 public:
  void configure(Config config) {
    require_stopped(ticker_.running());
    const Config usual;
    config.samplingFrequencyHz =
        setting("sampling_frequency_hz", config.samplingFrequencyHz, usual.samplingFrequencyHz, 10'000);
    config.flushIntervalMs =
        setting("flush_interval_ms", config.flushIntervalMs, usual.flushIntervalMs, kMostMilliseconds);
    if constexpr (requires { config.discovery; }) {
      config.discovery.scanIntervalMs = setting("scan_interval_ms", config.discovery.scanIntervalMs,
                                                usual.discovery.scanIntervalMs, kMostMilliseconds);
    }
    config_ = std::move(config);
  }

  void start() {
    require_configured(config_.has_value());
    if (ticker_.running() || config_->outputFile.empty()) return;
    sampler_.emplace(*config_);
    const ClockAnchor anchor;
    Trace header;
    header.set_hostname(host_name());
    header.set_sampling_frequency_hz(config_->samplingFrequencyHz);
    header.set_steady_clock_reference_ns(anchor.steady);
    header.set_wall_clock_epoch_ns(anchor.wall);
    file_.start(config_->outputFile, config_->flushIntervalMs, std::move(header));
    ticker_.start(kSecond / config_->samplingFrequencyHz, [this](bool) {
      file_.edit([this](Trace& trace, Trace& described) { sampler_->sample(trace, described); });
    });
  }

  void signal_stop() { ticker_.signal_stop(); }

  void stop() {
    ticker_.stop();
    file_.stop();
  }

 private:
  std::optional<Config> config_;
  std::optional<Sampler> sampler_;
  TraceFile<Trace> file_;
  Ticker ticker_;
};

}  // namespace warpglass::profiler
