// Events, the host's waits, and stream work that a capture cannot hold. None holds the mutex while the driver blocks.
#include <cupti.h>

#include "base/error.h"
#include "capture/omitted.h"
#include "inject/capture/api_call.h"

namespace warpglass::inject {
namespace {

AfterCall on_success(std::function<void()> action) {
  return [action = std::move(action)](CUresult& result) {
    if (result == CUDA_SUCCESS) action();
  };
}

// The stream is looked up afterwards, since waiting for an event may draw it into a stream capture.
AfterCall on_stream(const ApiCall& api, CUstream given, std::function<void(ProcessState&, const StreamId&)> action) {
  return on_success([&state = api.state, stream = api.stream(given), action = std::move(action)] {
    if (const std::optional<Queue> queue = state.queue_of(stream)) action(state, queue->stream);
  });
}

// Both forms have the event and the stream first.
AfterCall before_event_record(const ApiCall& api) {
  const auto& given = api.as<cuEventRecord_params>();
  return on_stream(api, given.hStream, [event = given.hEvent](ProcessState& state, const StreamId& stream) {
    state.order.record(event, stream);
  });
}

AfterCall before_event_wait(const ApiCall& api) {
  const auto& given = api.as<cuStreamWaitEvent_params>();
  return on_stream(api, given.hStream, [event = given.hEvent](ProcessState& state, const StreamId& stream) {
    state.order.wait(stream, event);
  });
}

AfterCall before_event_destruction(const ApiCall& api) {
  api.state.order.forget(api.as<cuEventDestroy_v2_params>().hEvent);
  return {};
}

// Null stands for the current context.
std::optional<ContextId> identify(ProcessState& state, CUcontext context) {
  if (context == nullptr) driver().cuCtxGetCurrent(&context);
  return context != nullptr ? std::optional(state.device_of(context).id()) : std::nullopt;
}

std::optional<ContextId> identify(ProcessState& state, CUgreenCtx green) {
  CUcontext context = nullptr;
  if (driver().cuCtxFromGreenCtx == nullptr || driver().cuCtxFromGreenCtx(&context, green) != CUDA_SUCCESS)
    return std::nullopt;
  return identify(state, context);
}

template <class Parameters, bool kRecords>
AfterCall before_context_event(const ApiCall& api) {
  return on_success([&state = api.state, given = api.as<Parameters>()] {
    const std::optional<ContextId> context = identify(state, given.hCtx);
    if (context) kRecords ? state.order.record(given.hEvent, *context) : state.order.wait(*context, given.hEvent);
  });
}

// `work` is what was there when the call began. A query that finds it unfinished does not succeed.
AfterCall host_waits_for(ProcessState& state, Waits work) {
  if (work.empty()) return {};
  return on_success([&state, work = std::move(work)] { state.order.host_waited(work); });
}

AfterCall before_stream_sync(const ApiCall& api) {
  const std::optional<Queue> queue = api.state.queue_of(api.stream(api.as<cuStreamSynchronize_params>().hStream));
  return queue ? host_waits_for(api.state, api.state.order.work_of(queue->stream)) : AfterCall();
}

AfterCall before_event_sync(const ApiCall& api) {
  return host_waits_for(api.state, api.state.order.work_of(api.as<cuEventSynchronize_params>().hEvent));
}

// A program that finds work finished may act on it. PyTorch's allocators do not wait for that: they take other memory.
template <AfterCall (*kAsWait)(const ApiCall&)>
AfterCall before_query(const ApiCall& api) {
  return Scope{torch_marks()}.torch_operator().empty() ? kAsWait(api) : AfterCall();
}

AfterCall host_waits_for_context(ProcessState& state, CUcontext context) {
  try {
    const std::optional<ContextId> id = identify(state, context);
    return id ? host_waits_for(state, state.order.work_of(*id)) : AfterCall();
  } catch (const KernelError&) {
    return {};  // the context is gone, as at exit, and the driver will say so
  }
}

AfterCall before_context_sync(const ApiCall& api) { return host_waits_for_context(api.state, nullptr); }

// Its one parameter is the context, like that of cuCtxDestroy, which CUDA 12's headers have too.
AfterCall before_named_context_sync(const ApiCall& api) {
  return host_waits_for_context(api.state, api.as<cuCtxDestroy_v2_params>().ctx);
}

// Every call that this serves has the address first. Freeing null only starts CUDA.
AfterCall before_free(const ApiCall& api) {
  return api.as<cuMemFree_v2_params>().dptr != 0 ? before_context_sync(api) : AfterCall();
}

// Every call that this serves has the stream first.
template <const char* const& kWhat>
AfterCall before_omitted_work(const ApiCall& api) {
  return on_stream(api, api.as<cuStreamQuery_params>().hStream, [](ProcessState& state, const StreamId& stream) {
    state.order.pass(stream);
    state.session.omit_if_wanted(kWhat, current_scope());
  });
}

// These have the stream in various places. All that they miss is their part in the legacy stream's order.
template <const char* const& kWhat>
AfterCall before_counted_work(const ApiCall& api) {
  return on_success([&state = api.state] { state.session.omit_if_wanted(kWhat, current_scope()); });
}

// Taking the mutex is all: the call must not change memory while another thread records a launch.
AfterCall wait_for_recording(const ApiCall&) { return {}; }

}  // namespace

std::vector<ApiHandler> order_handlers() {
  return {{"cuEventRecord*", before_event_record},
          {"cuStreamWaitEvent", before_event_wait},
          {"cuEventDestroy*", before_event_destruction},
          {"cuCtxRecordEvent", before_context_event<cuCtxRecordEvent_params, true>},
          {"cuCtxWaitEvent", before_context_event<cuCtxWaitEvent_params, false>},
          {"cuGreenCtxRecordEvent", before_context_event<cuGreenCtxRecordEvent_params, true>},
          {"cuGreenCtxWaitEvent", before_context_event<cuGreenCtxWaitEvent_params, false>},
          {"cuStreamSynchronize", before_stream_sync},
          {"cuStreamQuery", before_query<before_stream_sync>},
          {"cuEventSynchronize", before_event_sync},
          {"cuEventQuery", before_query<before_event_sync>},
          {"cuCtxSynchronize", before_context_sync},
          {"cuCtxSynchronize_v2", before_named_context_sync},
          {"cuMemFree_v2", before_free},
          {"cuMemFreeHost", before_free},
          {"cuMemHostUnregister", before_free},
          {"cuMemFree*", wait_for_recording},
          {"cuMemUnmap", wait_for_recording},
          {"cuLaunchHostFunc*", before_omitted_work<omitted::kHostFunctions>},
          {"cuStreamAddCallback", before_omitted_work<omitted::kHostFunctions>},
          {"cuStreamWaitValue*", before_omitted_work<omitted::kMemoryOperations>},
          {"cuStreamWriteValue*", before_omitted_work<omitted::kMemoryOperations>},
          {"cuStreamBatchMemOp*", before_omitted_work<omitted::kMemoryOperations>},
          {"cuSignalExternalSemaphoresAsync", before_counted_work<omitted::kSemaphores>},
          {"cuWaitExternalSemaphoresAsync", before_counted_work<omitted::kSemaphores>},
          {"cuMemPrefetch*", before_counted_work<omitted::kPrefetches>},
          {"cuMemDiscardAndPrefetch*", before_counted_work<omitted::kPrefetches>}};
}

}  // namespace warpglass::inject
