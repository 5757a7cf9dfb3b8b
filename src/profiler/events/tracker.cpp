#include "profiler/events/tracker.h"

#include "profiler/support/clock.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {
namespace {

struct HostMark : StreamMark {
  std::optional<uint64_t> time(bool) override { return made; }
  uint64_t made = steady_now();
};

struct HostTimer : StreamTimer {
  std::shared_ptr<StreamMark> mark(const StreamMark*) override { return std::make_shared<HostMark>(); }
  void renew_anchor() override {}
};

}  // namespace

std::shared_ptr<StreamTimer> open_host_timer(void*) { return std::make_shared<HostTimer>(); }

void Tracker::warn_once(const std::exception& error) {
  if (!warned_.exchange(true)) warn(std::string("GPU regions are being left out: ") + error.what());
}

void Tracker::set_recording(bool recording) {
  const std::lock_guard lock(mutex_);
  recording_ = recording;
  if (recording) open_.clear();
}

void Tracker::SetStream(void* stream) try {
  std::shared_ptr<StreamTimer> timer = open_timer_(stream);
  const std::lock_guard lock(mutex_);
  timer_ = std::move(timer);
} catch (const Unavailable& error) {
  warn_once(error);
}

std::optional<Tracker::Span> Tracker::begin_span(const std::string& name) try {
  if (!recording_) return {};
  if (!timer_) timer_ = open_timer_(nullptr);
  return Span{name, timer_, timer_->mark(nullptr)};
} catch (const Unavailable& error) {
  warn_once(error);
  return {};
}

size_t Tracker::BeginRegion(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (std::optional<Span> span = begin_span(name)) open_.emplace(next_id_, std::move(*span));
  return next_id_++;
}

void Tracker::EndRegion(size_t id) try {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.extract(id);
  if (!entry || !recording_) return;
  Span& span = entry.mapped();
  span.end = span.timer->mark(span.begin.get());
  closed_.push_back(std::move(span));
} catch (const Unavailable& error) {
  warn_once(error);
}

void Tracker::MarkEvent(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (std::optional<Span> span = begin_span(name)) closed_.push_back(std::move(*span));
}

void Tracker::collect(wire::EventTrace& trace, uint64_t offset, bool wait) {
  std::unique_lock lock(mutex_);
  std::vector<Span> spans = std::exchange(closed_, {});
  const std::shared_ptr<StreamTimer> timer = timer_;
  lock.unlock();

  wire::EventBuffer buffer;
  const auto write_if_finished = [&](const Span& span) {
    const std::optional<uint64_t> end = (span.end ? span.end : span.begin)->time(wait);
    if (!end) return false;
    if (span.end) {
      const uint64_t start = span.begin->time(true).value_or(*end);
      wire::Region& region = *buffer.add_regions();
      region.set_name(valid_utf8(span.name));
      region.set_start_timestamp_ns(start + offset);
      region.set_end_timestamp_ns(*end + offset);
    } else {
      wire::Event& event = *buffer.add_events();
      event.set_name(valid_utf8(span.name));
      event.set_timestamp_ns(*end + offset);
    }
    return true;
  };
  try {
    std::erase_if(spans, write_if_finished);
    if (timer && !wait) timer->renew_anchor();
  } catch (const Unavailable& error) {
    warn_once(error);
    spans.clear();
  }
  if (buffer.regions_size() + buffer.events_size() != 0) {
    buffer.set_domain(domain_ == Domain::GPU ? wire::TIME_DOMAIN_GPU : wire::TIME_DOMAIN_GENERIC);
    *trace.add_buffers() = std::move(buffer);
  }
  lock.lock();
  closed_.insert(closed_.begin(), std::move_iterator(spans.begin()), std::move_iterator(spans.end()));
}

}  // namespace warpglass::profiler
