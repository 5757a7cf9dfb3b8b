#include <unistd.h>

#include "profiler/events/tracker.h"
#include "profiler/support/settings.h"
#include "profiler/support/trace_file.h"

namespace cupti_profiler {

using namespace warpglass::profiler;

struct EventProfiler::State {
  void set_recording(bool recording) {
    host.set_recording(recording);
    gpu.set_recording(recording);
  }

  bool running() const { return running_in == getpid(); }

  std::optional<EventProfilerConfig> config;
  pid_t running_in = 0;  // a forked child may have inherited a tracker's lock, so it must not stop them
  Tracker host{EventTracker::Domain::GENERIC, open_host_timer};
  Tracker gpu{EventTracker::Domain::GPU, open_stream_timer};
  TraceFile<warpglass::wire::EventTrace> file;
};

EventProfiler::EventProfiler() : state_(std::make_unique<State>()) {}
EventProfiler::EventProfiler(EventProfiler&&) noexcept = default;
EventProfiler& EventProfiler::operator=(EventProfiler&&) noexcept = default;
EventProfiler::~EventProfiler() = default;

void EventProfiler::Configure(const EventProfilerConfig& config) {
  require_stopped(state_->running());
  const EventProfilerConfig usual;
  state_->config = {setting("flush_interval_ms", config.flushIntervalMs, usual.flushIntervalMs, kMostMilliseconds),
                    config.outputFile.empty() ? usual.outputFile : config.outputFile};
}

void EventProfiler::Start() {
  State& state = *state_;
  require_configured(state.config.has_value());
  if (state.running()) return;
  const ClockAnchor anchor;
  warpglass::wire::EventTrace header;
  header.mutable_metadata()->set_steady_clock_reference_ns(anchor.steady);
  header.mutable_metadata()->set_cupti_reference_ns(anchor.wall);
  header.mutable_metadata()->set_wall_clock_epoch_ns(anchor.wall);
  state.file.start(state.config->outputFile, state.config->flushIntervalMs, header, [&state, anchor](bool last) {
    state.file.edit([&](auto& trace, const auto&) {
      state.host.collect(trace, 0, last);
      state.gpu.collect(trace, anchor.wall - anchor.steady, last);
    });
  });
  state.set_recording(true);
  state.running_in = getpid();
}

void EventProfiler::SignalStop() {
  if (!state_->running()) return;
  state_->set_recording(false);
  state_->file.signal_stop();
}

void EventProfiler::Stop() {
  SignalStop();
  state_->file.stop();
  state_->running_in = 0;
}

EventTracker& EventProfiler::GetGenericTracker() { return state_->host; }
EventTracker& EventProfiler::GetGpuTracker() { return state_->gpu; }

}  // namespace cupti_profiler
