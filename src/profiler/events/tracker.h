#pragma once

#include <cupti_profiler/event_profiler.h>
#include <profiler_wire.pb.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "profiler/gpu/backend.h"

namespace warpglass::profiler {

// Both domains' tracker: they differ only in the timer that makes their marks.
class Tracker : public cupti_profiler::EventTracker {
 public:
  using OpenTimer = std::function<std::shared_ptr<StreamTimer>(void* stream)>;

  Tracker(Domain domain, OpenTimer open_timer) : domain_(domain), open_timer_(std::move(open_timer)) {}

  size_t BeginRegion(const std::string& name) override;
  void EndRegion(size_t id) override;
  void MarkEvent(const std::string& name) override;
  void SetStream(void* stream) override;
  Domain GetDomain() const override { return domain_; }

  void set_recording(bool recording);
  // Moves what has finished into the trace, with `offset` added to each time.
  void collect(wire::EventTrace& trace, uint64_t offset, bool wait);

 private:
  struct Span {
    std::string name;
    std::shared_ptr<StreamTimer> timer;
    std::shared_ptr<StreamMark> begin;
    std::shared_ptr<StreamMark> end;  // null for an instant
  };

  std::optional<Span> begin_span(const std::string& name);
  void warn_once(const std::exception& error);

  Domain domain_;
  OpenTimer open_timer_;
  std::atomic<bool> warned_ = false;
  std::mutex mutex_;
  bool recording_ = false;
  std::shared_ptr<StreamTimer> timer_;
  size_t next_id_ = 0;
  std::unordered_map<size_t, Span> open_;
  std::vector<Span> closed_;
};

// Its marks are the moments at which they are made.
std::shared_ptr<StreamTimer> open_host_timer(void* ignored);

}  // namespace warpglass::profiler
