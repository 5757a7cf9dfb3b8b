// Streams and events. Work is done by the time that its call returns, so a query always finds it ready.
#include "inject/cuda/graphs.h"

using namespace warpglass;
using namespace warpglass::cuda;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call([&](Driver& driver) {
    require(flags <= CU_STREAM_NON_BLOCKING);
    put(stream, driver.make_stream(flags != 0 ? StreamId::Kind::non_blocking : StreamId::Kind::blocking,
                                   std::clamp(priority, -5, 0)));
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }
CUresult cuStreamDestroy(CUstream stream) {
  return call([&](Driver& driver) { driver.streams.destroy(stream); });
}
CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return call([&](Driver& driver) { put(priority, driver.stream(stream).priority); });
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call([&](Driver& driver) { put(id, driver.stream(stream).id.id); });
}
CUresult cuStreamGetDevice(CUstream, CUdevice* device) { return cuCtxGetDevice(device); }
CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return cuCtxGetCurrent(context); }
CUresult cuStreamSynchronize(CUstream stream) {
  return call([&](Driver& driver) { driver.host_waits_for(stream); });
}
CUresult cuStreamQuery(CUstream stream) { return cuStreamSynchronize(stream); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return call([&](Driver& driver) { put(flags, driver.stream(stream).id.kind == StreamId::Kind::non_blocking); });
}

CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID, const CUstreamAttrValue*) {
  return call([](Driver& driver) {
    driver.gpu().timekeeper().leave_out("stream attributes, such as L2 access-policy windows");
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call([&](Driver& driver) {
    require(function != nullptr);
    driver.submit(stream, HostCall{[=] { function(data); }});
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data, unsigned) {
  return call([&](Driver& driver) {
    require(function != nullptr);
    driver.submit(stream, HostCall{[=] { function(stream, CUDA_SUCCESS, data); }});
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&](Driver& driver) { put(event, driver.events.make({flags})); });
}

CUresult cuEventDestroy(CUevent event) {
  return call([&](Driver& driver) {
    if (driver.events.share(event).use_count() == 1) driver.gpu().order().forget(event);
    driver.events.destroy(event);
  });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return call([&](Driver& driver) {
    const CUstream_st& queue = driver.stream(stream);
    if (queue.point.is_active() && flags == CU_EVENT_RECORD_EXTERNAL)
      return driver.submit(stream, EventRecord{driver.events.share(event)});
    driver.events[event].point = queue.point;
    if (queue.point.is_active()) return;
    driver.gpu().order().record(event, queue.id);
    event->follows = driver.gpu().order().work_before(queue.id);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call([&](Driver& driver) {
    CUstream_st& queue = driver.stream(stream);
    if (driver.events[event].point.is_active()) return join_capture(queue.point, event->point);
    if (!queue.point.is_active()) return driver.gpu().order().wait(queue.id, event);
    require(flags == CU_EVENT_WAIT_EXTERNAL || !event->follows, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    driver.submit(stream, EventWait{driver.events.share(event)});
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&](Driver& driver) {
    require(!driver.events[event].point.is_active(), CUDA_ERROR_CAPTURED_EVENT);
    driver.host_waits_for(driver.gpu().order().work_of(event));
  });
}

CUresult cuEventQuery(CUevent event) { return cuEventSynchronize(event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&](Driver& driver) {
    const auto time_of = [&](CUevent handle) {
      const CUevent_st& event = driver.events[handle];
      if (!event.follows || (event.flags & CU_EVENT_DISABLE_TIMING) != 0) throw Failure{CUDA_ERROR_INVALID_HANDLE};
      return driver.gpu().end_of(*event.follows);
    };
    put(milliseconds, (time_of(end) - time_of(start)) / 1e6);
    if (!driver.gpu().settings().times) tell_once("with --no-timing, no time passes between events");
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return noted(cuStreamCreate(stream, 0)); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return noted(cuStreamCreate(stream, flags));
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return noted(cuStreamCreateWithPriority(stream, flags, priority));
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return noted(cuStreamDestroy(stream)); }
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return noted(cuStreamGetPriority(stream, priority));
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) { return noted(cuStreamGetFlags(stream, flags)); }
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) { return noted(cuStreamGetId(stream, id)); }
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) { return noted(cuStreamGetDevice(stream, device)); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return noted(cuStreamSynchronize(stream)); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return noted(cuStreamQuery(stream)); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return noted(cuStreamWaitEvent(stream, event, flags));
}
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return noted(cuStreamSetAttribute(stream, {}, nullptr));
}
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return noted(cuLaunchHostFunc(stream, function, data));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
  return noted(
      cuStreamAddCallback(stream, reinterpret_cast<CUstreamCallback>(reinterpret_cast<void*>(function)), data, flags));
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return noted(cuEventCreate(event, 0)); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { return noted(cuEventCreate(event, flags)); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return noted(cuEventDestroy(event)); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return noted(cuEventRecord(event, stream)); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return noted(cuEventRecordWithFlags(event, stream, flags));
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return noted(cuEventSynchronize(event)); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return noted(cuEventQuery(event)); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return noted(cuEventElapsedTime(milliseconds, start, end));
}
