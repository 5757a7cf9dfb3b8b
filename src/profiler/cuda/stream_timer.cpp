#include <cmath>
#include <mutex>

#include "profiler/cuda/libraries.h"
#include "profiler/gpu/backend.h"
#include "profiler/support/clock.h"

namespace warpglass::profiler {
namespace {

// Makes a context current. Also exempts this thread from the rule by which its calls would spoil a graph capture.
class InContext {
 public:
  explicit InContext(CUcontext context) {
    require(DRIVER(cuCtxPushCurrent)(context), "enter the stream's context");
    exchange_mode_(&mode_);
  }
  InContext(const InContext&) = delete;
  ~InContext() {
    exchange_mode_(&mode_);
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  decltype(cuThreadExchangeStreamCaptureMode)* exchange_mode_ = DRIVER(cuThreadExchangeStreamCaptureMode);
  decltype(cuCtxPopCurrent)* pop_ = DRIVER(cuCtxPopCurrent);
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// The one that the CUDA runtime would use on this thread.
CUcontext current_context() {
  CUcontext context = nullptr;
  require(DRIVER(cuInit)(0), "start CUDA");
  require(DRIVER(cuCtxGetCurrent)(&context), "find the CUDA context");
  if (context == nullptr) require(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), "open GPU 0");
  return context;
}

CUcontext context_of(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return current_context();
  CUcontext context = nullptr;
  require(DRIVER(cuInit)(0), "start CUDA");
  require(DRIVER(cuStreamGetCtx)(stream, &context), "find the stream's context");
  return context;
}

using EventHandle = std::shared_ptr<CUevent_st>;

EventHandle record_event(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  require(DRIVER(cuStreamIsCapturing)(stream, &capture), "use the stream");
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    throw Unavailable("the stream is being captured into a graph; put the region around the replay");
  }
  CUevent event = nullptr;
  require(DRIVER(cuEventCreate)(&event, CU_EVENT_DEFAULT), "create an event");
  EventHandle handle(event, DRIVER(cuEventDestroy));
  require(DRIVER(cuEventRecord)(event, stream), "record an event");
  return handle;
}

// An event whose time on the host is known. The distance from it is a 32-bit float, so it must be recent.
struct EventAnchor {
  EventHandle event;
  uint64_t time = 0;
};

EventAnchor record_anchor(CUstream idle_stream) {
  // The thread may be descheduled around the event, so keep the try that was quickest.
  EventAnchor best;
  uint64_t best_span = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = steady_now();
    EventHandle event = record_event(idle_stream);
    require(DRIVER(cuEventSynchronize)(event.get()), "wait for an event");
    const uint64_t after = steady_now();
    if (after - before >= best_span) continue;
    best_span = after - before;
    best = {std::move(event), after};
  }
  return best;
}

struct EventMark : StreamMark {
  std::optional<uint64_t> time(bool wait) override {
    const InContext entered(context);
    const CUresult state = wait ? DRIVER(cuEventSynchronize)(event.get()) : DRIVER(cuEventQuery)(event.get());
    if (state == CUDA_ERROR_NOT_READY) return {};
    require(state, "wait for an event");
    uint64_t total = anchor.time;
    CUevent from = anchor.event.get();
    for (CUevent to : {since.get(), event.get()}) {
      if (to == nullptr) continue;
      float milliseconds = 0;
      require(DRIVER(cuEventElapsedTime)(&milliseconds, std::exchange(from, to), to), "time an event");
      total += std::llround(static_cast<double>(milliseconds) * kMillisecond);
    }
    return total;
  }

  CUcontext context = nullptr;
  EventAnchor anchor;
  EventHandle since;
  EventHandle event;
};

class EventTimer : public StreamTimer {
 public:
  explicit EventTimer(CUstream stream) : stream_(stream), context_(context_of(stream)) {
    const InContext entered(context_);
    require(DRIVER(cuEventSynchronize)(record_event(stream_).get()), "wait for the stream");
    CUstream own = nullptr;
    require(DRIVER(cuStreamCreate)(&own, CU_STREAM_NON_BLOCKING), "create a stream");
    idle_stream_.reset(own, DRIVER(cuStreamDestroy));
    anchor_ = record_anchor(own);
  }

  std::shared_ptr<StreamMark> mark(const StreamMark* since) override {
    const InContext entered(context_);
    const std::lock_guard lock(mutex_);
    auto mark = std::make_shared<EventMark>();
    const auto* const earlier = static_cast<const EventMark*>(since);
    mark->context = context_;
    mark->anchor = earlier != nullptr ? earlier->anchor : anchor_;
    mark->since = earlier != nullptr ? earlier->event : nullptr;
    mark->event = record_event(stream_);
    return mark;
  }

  void renew_anchor() override {
    if (steady_now() < anchor_.time + 4 * kSecond) return;
    const InContext entered(context_);
    EventAnchor fresh = record_anchor(idle_stream_.get());
    const std::lock_guard lock(mutex_);
    anchor_ = std::move(fresh);
  }

 private:
  CUstream stream_;
  CUcontext context_;
  std::shared_ptr<CUstream_st> idle_stream_;
  std::mutex mutex_;
  EventAnchor anchor_;
};

}  // namespace

std::shared_ptr<StreamTimer> open_stream_timer(void* stream) {
  return std::make_shared<EventTimer>(static_cast<CUstream>(stream));
}

void* create_stream() {
  const InContext entered(current_context());
  CUstream stream = nullptr;
  require(DRIVER(cuStreamCreate)(&stream, CU_STREAM_DEFAULT), "create a stream");
  return stream;
}

void destroy_stream(void* stream) {
  require(DRIVER(cuStreamDestroy)(static_cast<CUstream>(stream)), "destroy the stream");
}

}  // namespace warpglass::profiler
