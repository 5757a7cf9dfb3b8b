#include "profiler/gpu/gpu_probe.h"

#include <unistd.h>

#include "base/text.h"
#include "profiler/support/messages.h"
#include "profiler/support/settings.h"

namespace warpglass::profiler {

// The GPU's timestamps and the host's agree only roughly, so a short silence at either end is no loss.
constexpr uint64_t kClockDoubt = 20 * kMillisecond;

GpuProbe::~GpuProbe() {
  stop();
  if (owner_ == getpid()) return;
  // A forked child must leave its parent's sampler alone.
  [[maybe_unused]] const CounterSource* const abandoned = source_.release();
}

void GpuProbe::configure(cupti_profiler::ProfilerConfig config) {
  require_stopped(ticker_.running());
  const cupti_profiler::ProfilerConfig usual;
  config.samplingFrequencyHz =
      setting("sampling_frequency_hz", config.samplingFrequencyHz, usual.samplingFrequencyHz, 1'000'000);
  config.hwBufferSize = setting("hw_buffer_size", config.hwBufferSize, usual.hwBufferSize, uint64_t{1} << 40);
  config.maxSamples = setting("max_samples", config.maxSamples, usual.maxSamples, UINT32_MAX);
  config.flushIntervalMs = setting("flush_interval_ms", config.flushIntervalMs, 0, kMostMilliseconds);
  config.decodeIntervalMs =
      setting("decode_interval_ms", config.decodeIntervalMs, usual.decodeIntervalMs, kMostMilliseconds);
  if (config.deviceIndex < 0) throw InputError("device_index is {}, but cannot be negative", config.deviceIndex);
  source_.reset();
  source_ = open_(config);
  owner_ = getpid();
  config_ = std::move(config);
}

const DeviceFacts& GpuProbe::facts() const {
  require_configured(source_ != nullptr);
  return source_->facts;
}

wire::GpuMetricsTrace GpuProbe::make_header() const {
  const ClockAnchor anchor;
  wire::GpuMetricsTrace header;
  header.set_device_name(facts().name);
  header.set_chip_name(facts().chip);
  header.set_device_index(config_.deviceIndex);
  header.set_device_uuid(facts().uuid);
  header.set_sm_count(facts().sm_count);
  header.set_peak_dram_bw_gbps(facts().dram_gigabytes_per_second);
  header.set_peak_pcie_bw_bytes_per_sec(facts().pcie_bytes_per_second);
  header.set_peak_nvlink_bw_bytes_per_sec(facts().nvlink_bytes_per_second);
  header.set_sampling_frequency_hz(config_.samplingFrequencyHz);
  header.mutable_metric_names()->Add(source_->metrics.begin(), source_->metrics.end());
  header.set_steady_clock_reference_ns(anchor.steady);
  header.set_cupti_reference_ns(anchor.wall);
  header.set_wall_clock_epoch_ns(anchor.wall);
  return header;
}

void GpuProbe::start_paused() {
  file_.start(config_.outputFile, config_.flushIntervalMs, make_header());
  lost_ = drained_ = 0;
}

void GpuProbe::begin_burst() {
  source_->start();
  burst_start_ = previous_end_ = wall_now();
  fresh_ = true;
}

void GpuProbe::stop_sampling() {
  if (burst_end_ != 0) return;
  burst_end_ = wall_now();
  source_->stop();
}

void GpuProbe::end_burst() {
  stop_sampling();
  const uint64_t end = std::exchange(burst_end_, 0);
  record(source_->decode());
  if (end > previous_end_ + kClockDoubt) record({{end, end}});
}

void GpuProbe::start() {
  if (ticker_.running()) return;
  start_paused();
  begin_burst();
  if (config_.samplingFrequencyHz > kFastestContinuousHz) {
    ticker_.start(kMillisecond, [this](bool last) { take_bursts(last); });
  } else {
    ticker_.start(source_->decode_period_ns, [this](bool last) { last ? finish() : record(source_->decode()); });
  }
}

void GpuProbe::take_bursts(bool last) {
  if (last) return finish();
  if (wall_now() + kMillisecond < burst_start_ + longest_burst_ns()) return;
  end_burst();
  source_->start();
  burst_start_ = wall_now();
}

void GpuProbe::finish() {
  end_burst();
  source_->release();
}

void GpuProbe::stop() {
  ticker_.stop();
  file_.stop();
  if (const uint64_t lost = std::exchange(lost_, 0); lost != 0 && owner_ == getpid()) {
    warn(fmt::format("{} samples of GPU {} were lost; sample less often, or fewer metrics", with_commas(lost),
                     config_.deviceIndex));
  }
}

void GpuProbe::record(const std::vector<CounterSample>& samples) {
  constexpr int kMostInFrame = 500'000;  // protobuf cannot hold more than 2 GB
  const uint64_t interval = kSecond / config_.samplingFrequencyHz;
  bool full = false;
  file_.edit([&](wire::GpuMetricsTrace& trace, const wire::GpuMetricsTrace&) {
    for (const CounterSample& sample : samples) {
      if (sample.start == 0 || sample.end < sample.start) continue;
      if (std::exchange(fresh_, false) && sample.start < previous_end_ + kClockDoubt) previous_end_ = sample.start;
      if (sample.end < previous_end_) continue;
      const uint64_t previous_end = std::exchange(previous_end_, sample.end);
      if (sample.start > previous_end) {
        const uint64_t missing = (sample.start - previous_end) / interval;
        trace.set_lost_samples(trace.lost_samples() + missing);
        lost_ += missing;
      }
      if (sample.end == sample.start) continue;
      wire::GpuMetricSample& entry = *trace.add_samples();
      entry.set_start_timestamp_ns(sample.start);
      entry.set_end_timestamp_ns(sample.end);
      entry.mutable_values()->Add(sample.values.begin(), sample.values.end());
    }
    full = trace.samples_size() > kMostInFrame;
  });
  if (full) file_.flush();
}

std::vector<cupti_profiler::SamplerRange> GpuProbe::drain() {
  std::vector<cupti_profiler::SamplerRange> ranges;
  file_.edit([&](wire::GpuMetricsTrace& trace, const wire::GpuMetricsTrace&) {
    for (const wire::GpuMetricSample& sample : trace.samples()) {
      ranges.push_back({drained_++,
                        sample.start_timestamp_ns(),
                        sample.end_timestamp_ns(),
                        {sample.values().begin(), sample.values().end()}});
    }
    trace.clear_samples();
  });
  return ranges;
}

}  // namespace warpglass::profiler

namespace cupti_profiler {

struct GpuProfiler::State : warpglass::profiler::GpuProbe {};

warpglass::profiler::GpuProbe& GpuProfilerInternals::of(GpuProfiler& profiler) { return *profiler.state_; }

GpuProfiler::GpuProfiler() : state_(new State) {}
GpuProfiler::GpuProfiler(GpuProfiler&&) noexcept = default;
GpuProfiler& GpuProfiler::operator=(GpuProfiler&&) noexcept = default;
GpuProfiler::~GpuProfiler() = default;

void GpuProfiler::Configure(const ProfilerConfig& config) { state_->configure(config); }
void GpuProfiler::Start() { state_->start(); }
void GpuProfiler::Stop() { state_->stop(); }
std::vector<SamplerRange> GpuProfiler::DrainSamples() { return state_->drain(); }
std::string GpuProfiler::GetDeviceName() const { return state_->facts().name; }
std::string GpuProfiler::GetChipName() const { return state_->facts().chip; }
double GpuProfiler::GetPeakDramBwGbps() const { return state_->facts().dram_gigabytes_per_second; }

}  // namespace cupti_profiler
