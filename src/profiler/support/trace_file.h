#pragma once

#include <mutex>
#include <optional>

#include "profiler/support/clock.h"
#include "profiler/support/frame_file.h"
#include "profiler/support/ticker.h"

namespace warpglass::profiler {

// Gathers a probe's samples, and writes them as frames on a thread of its own so that a slow disk delays no sample.
template <class Trace>
class TraceFile {
 public:
  // Every frame repeats `header`. With an empty path the samples stay here. `before_flush` may add more.
  void start(const Path& path, uint64_t flush_interval_ms, Trace header,
             std::function<void(bool last)> before_flush = {}) {
    stop();
    file_.reset();
    header_ = std::move(header);
    pending_.Clear();
    previous_ = {};
    if (path.empty()) return;
    file_.emplace(path);
    writer_.start(flush_interval_ms * kMillisecond, [this, before_flush = std::move(before_flush)](bool last) {
      if (before_flush) before_flush(last);
      flush();
    });
  }

  void signal_stop() { writer_.signal_stop(); }
  void stop() { writer_.stop(); }

  // Calls change(samples, header) under the lock.
  template <class Change>
  void edit(Change&& change) {
    const std::lock_guard lock(pending_mutex_);
    change(pending_, header_);
  }

  void flush() {
    const std::lock_guard lock(file_mutex_);
    if (!file_) return;
    Trace frame;
    edit([&](Trace& pending, const Trace& header) {
      frame.Swap(&pending);
      frame.MergeFrom(header);
    });
    if (previous_.time != 0) {
      auto& stats = *frame.add_flush_stats();
      stats.set_timestamp_ns(previous_.time);
      stats.set_bytes_written(previous_.bytes);
      stats.set_interval_ns(previous_.interval);
    }
    const uint64_t bytes = file_->append(frame);
    const uint64_t now = steady_now();
    previous_ = {now, bytes, previous_.time == 0 ? 0 : now - previous_.time};
  }

 private:
  struct Flush {
    uint64_t time = 0;
    uint64_t bytes = 0;
    uint64_t interval = 0;
  };

  std::mutex pending_mutex_;
  Trace header_;
  Trace pending_;
  std::mutex file_mutex_;
  std::optional<FrameFile> file_;
  Flush previous_;
  Ticker writer_;
};

}  // namespace warpglass::profiler
