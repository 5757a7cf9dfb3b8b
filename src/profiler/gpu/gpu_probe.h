#pragma once

#include <profiler_wire.pb.h>

#include "profiler/gpu/backend.h"
#include "profiler/support/trace_file.h"

namespace warpglass::profiler {

// Moves one device's samples to a file, and counts those that were lost on the way.
class GpuProbe {
 public:
  using Open = std::function<std::unique_ptr<CounterSource>(const cupti_profiler::ProfilerConfig&)>;

  explicit GpuProbe(Open open = open_counter_source) : open_(std::move(open)) {}
  ~GpuProbe();

  void configure(cupti_profiler::ProfilerConfig config);
  void start();
  void stop();
  std::vector<cupti_profiler::SamplerRange> drain();
  const DeviceFacts& facts() const;

  // Instead of start(), for a caller that chooses when each burst is taken. The time between them is no loss.
  void start_paused();
  void begin_burst();
  void stop_sampling();  // optional, and quick
  void end_burst();
  uint64_t longest_burst_ns() const { return source_->decode_period_ns; }

 private:
  wire::GpuMetricsTrace make_header() const;
  void take_bursts(bool last);
  void finish();
  void record(const std::vector<CounterSample>& samples);

  Open open_;
  cupti_profiler::ProfilerConfig config_;
  std::unique_ptr<CounterSource> source_;
  pid_t owner_ = 0;
  uint64_t burst_start_ = 0;
  uint64_t burst_end_ = 0;  // 0 while it lasts
  uint64_t previous_end_ = 0;
  bool fresh_ = false;  // previous_end_ is the host's idea of when sampling began
  uint64_t lost_ = 0;
  size_t drained_ = 0;
  TraceFile<wire::GpuMetricsTrace> file_;
  Ticker ticker_;
};

}  // namespace warpglass::profiler

namespace cupti_profiler {

struct GpuProfilerInternals {
  static warpglass::profiler::GpuProbe& of(GpuProfiler& profiler);
};

}  // namespace cupti_profiler
