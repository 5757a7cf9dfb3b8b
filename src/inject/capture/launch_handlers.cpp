// Kernel launches, and the calls that bear on them: stream capture and the profiler's range.
#include <cupti.h>

#include "capture/omitted.h"
#include "inject/capture/api_call.h"

namespace warpglass::inject {
namespace {

// What the next work of a stream that is being captured will depend on, if that is one node.
CUgraphNode last_recorded_node(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* nodes = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  size_t count = 0;
  driver().cuStreamGetCaptureInfo_v3(stream, &status, nullptr, nullptr, &nodes, &edges, &count);
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 ? nodes[0] : nullptr;
}

AfterCall capture_launch(const ApiCall& api, KernelCall call) {
  ProcessState& state = api.state;
  const std::optional<Queue> queue = state.queue_of(call.stream);
  if (!queue) return {};
  const std::optional<CaptureSession::Choice> choice =
      state.consider(api.kernel_name != nullptr ? api.kernel_name : call.name(), current_scope());
  const auto started = std::make_shared<std::optional<CaptureSession::Started>>();
  if (choice) {
    call.apply_stream_attributes();
    *started = state.start_recording(*choice, call, *queue->device);
  }
  queue->device->take_host_copies();
  return [&state, started, call, stream = queue->stream](CUresult& result) {
    const SaveNode save = [&](const Node& place) {
      return state.finish_recording(std::move(**started), call, place, [&] {
        check(result, "launch the kernel");
        state.wait_for_gpu(call.stream);
      });
    };
    state.order.issue(stream, NodeKind::launch, *started ? save : SaveNode(), call.programmatic);
    // A workload has no edge for the start of a launch. Its trigger is the nearest that is never too early.
    for (CUevent event : {call.trigger_event, call.start_event}) {
      if (event != nullptr && result == CUDA_SUCCESS) state.order.record_trigger(event, stream);
    }
    state.stop_if_done();
  };
}

AfterCall before_launch(const ApiCall& api, const KernelCall& call) {
  CUcontext context = nullptr;
  // The driver will refuse such a launch by itself.
  if (call.handle == nullptr || driver().cuStreamGetCtx(call.stream, &context) != CUDA_SUCCESS) return {};
  const OwnCalls calls(context);
  AfterCall after;
  if (is_being_captured(call.stream)) {
    after = mark_recorded_node(api.state, call.stream);
  } else if (!api.state.session.settings().dumps_graphs) {
    after = capture_launch(api, call);
  }
  return [&state = api.state, call, context, after](CUresult& result) {
    const OwnCalls calls(context);
    if (result == CUDA_SUCCESS) tie_last_load_to(state, call.handle);
    if (after) after(result);
  };
}

AfterCall before_plain_launch(const ApiCall& api) {
  const auto& given = api.as<cuLaunchKernel_params>();
  return before_launch(api, {given.f, asked_shape(given), api.stream(given.hStream), given.kernelParams, given.extra});
}

AfterCall before_cooperative_launch(const ApiCall& api) {
  const auto& given = api.as<cuLaunchCooperativeKernel_params>();
  KernelCall call = {given.f, asked_shape(given), api.stream(given.hStream), given.kernelParams};
  call.asked.cooperative = true;
  return before_launch(api, call);
}

AfterCall before_extended_launch(const ApiCall& api) {
  const auto& given = api.as<cuLaunchKernelEx_params>();
  if (given.config == nullptr) return {};
  const CUlaunchConfig& config = *given.config;
  KernelCall call = {given.f, asked_shape(config), api.stream(config.hStream), given.kernelParams, given.extra};
  for (unsigned i = 0; i < config.numAttrs && config.attrs != nullptr; ++i)
    call.apply(config.attrs[i].id, config.attrs[i].value);
  return before_launch(api, call);
}

AfterCall before_retired_launch(const ApiCall& api) {
  api.state.session.report_problem(
      "launches by cuLaunchGrid and cuLaunchCooperativeKernelMultiDevice are not captured");
  api.state.session.omit(omitted::kRetiredLaunches);
  return {};
}

// Serves the calls that begin a stream's capture and those that end it, which all have the stream first.
AfterCall before_capture_change(const ApiCall& api) {
  CUstream stream = api.stream(api.as<cuStreamEndCapture_params>().hStream);
  return [&state = api.state, stream, was_captured = is_being_captured(stream)](CUresult&) {
    state.streams_being_captured += static_cast<int>(is_being_captured(stream)) - static_cast<int>(was_captured);
  };
}

template <bool kOn>
AfterCall before_profiler_switch(const ApiCall&) {
  program_marks().set_profiling(kOn);
  return {};
}

}  // namespace

// The new node is then all that the stream's next work depends on. An empty copy adds none.
AfterCall mark_recorded_node(ProcessState& state, CUstream stream) {
  return [&state, stream, former = last_recorded_node(stream)](CUresult& result) {
    CUgraphNode node = result == CUDA_SUCCESS ? last_recorded_node(stream) : nullptr;
    if (node != nullptr && node != former) state.node_marks.set(node, current_scope().marks);
  };
}

std::vector<ApiHandler> launch_handlers() {
  return {{"cuLaunchKernel", before_plain_launch, true},
          {"cuLaunchKernelEx", before_extended_launch, true},
          {"cuLaunchCooperativeKernel", before_cooperative_launch, true},
          {"cuLaunchCooperativeKernelMultiDevice", before_retired_launch},
          {"cuLaunch", before_retired_launch},
          {"cuLaunchGrid*", before_retired_launch},
          {"cuStreamBeginCapture*", before_capture_change, true},
          {"cuStreamBeginRecapture*", before_capture_change, true},
          {"cuStreamEndCapture*", before_capture_change, true},
          {"cuProfilerStart", before_profiler_switch<true>},
          {"cuProfilerStop", before_profiler_switch<false>}};
}

}  // namespace warpglass::inject
