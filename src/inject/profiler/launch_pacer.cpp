#include "launch_pacer.h"

#include <cupti.h>

#include "profiler/command/launch_gate.h"
#include "profiler/cuda/libraries.h"
#include "profiler/support/clock.h"

namespace warpglass::profiler {
namespace {

struct PacedLaunch {
  CUfunction function = nullptr;  // null for a graph
  CUstream stream = nullptr;
};

template <class Call>
PacedLaunch read_launch(const void* arguments) {
  const auto& call = *static_cast<const Call*>(arguments);
  if constexpr (requires { call.config; }) {
    return {call.f, call.config != nullptr ? call.config->hStream : nullptr};
  } else if constexpr (requires { call.f; }) {
    return {call.f, call.hStream};
  } else {
    return {nullptr, call.hStream};
  }
}

struct LaunchCall {
  CUpti_CallbackId id;
  CUpti_CallbackId per_thread_id;  // the twin for which stream 0 is the thread's own
  PacedLaunch (*read)(const void*);
};

#define LAUNCH_CALL(name) \
  { CUPTI_DRIVER_TRACE_CBID_##name, CUPTI_DRIVER_TRACE_CBID_##name##_ptsz, read_launch<name##_ptsz_params> }
constexpr LaunchCall kLaunchCalls[] = {LAUNCH_CALL(cuLaunchKernel), LAUNCH_CALL(cuLaunchKernelEx),
                                       LAUNCH_CALL(cuLaunchCooperativeKernel), LAUNCH_CALL(cuGraphLaunch)};

// A first launch loads its code, which can take longer than a burst.
void load_now(CUfunction function) {
  CUfunction of_kernel = nullptr;
  const bool is_kernel = DRIVER(cuKernelGetFunction)(&of_kernel, reinterpret_cast<CUkernel>(function)) == CUDA_SUCCESS;
  DRIVER(cuFuncLoad)(is_kernel ? of_kernel : function);
}

// Or queued work would run on after the burst. The wait is bounded, since that work may need this very launch.
void let_stream_drain(CUstream stream) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
  const uint64_t deadline = steady_now() + 200 * kMillisecond;
  while (DRIVER(cuStreamQuery)(stream) == CUDA_ERROR_NOT_READY && steady_now() < deadline) sched_yield();
  DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
}

void hold(PacedLaunch launch, LaunchGate& gate) {
  static std::atomic<bool> keeper_gone = false;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (keeper_gone || DRIVER(cuStreamIsCapturing)(launch.stream, &capture) != CUDA_SUCCESS) return;
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE) return;
  if (launch.function != nullptr) load_now(launch.function);
  let_stream_drain(launch.stream);
  if (!gate.pass()) keeper_gone = true;
}

void on_driver_call(void* gate, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) try {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || call.callbackSite != CUPTI_API_ENTER) return;
  for (const LaunchCall& kind : kLaunchCalls) {
    if (id != kind.id && id != kind.per_thread_id) continue;
    PacedLaunch launch = kind.read(call.functionParams);
    if (id == kind.per_thread_id && launch.stream == nullptr) launch.stream = CU_STREAM_PER_THREAD;
    hold(launch, *static_cast<LaunchGate*>(gate));
  }
} catch (const Unavailable&) {
  // An old driver: the launch goes unpaced, and the sampler reports it as missed.
}

}  // namespace

void pace_launches(const Path& launches_folder) {
  if (!std::filesystem::exists(launches_folder / kGateFile)) return;
  auto* const gate = new LaunchGate(launches_folder / kGateFile, LaunchGate::Role::launcher);
  CUpti_SubscriberHandle subscriber = nullptr;
  require(CUPTI(cuptiSubscribe)(&subscriber, on_driver_call, gate), "watch launches");
  for (const LaunchCall& kind : kLaunchCalls) {
    for (const CUpti_CallbackId id : {kind.id, kind.per_thread_id}) {
      require(CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id), "watch launches");
    }
  }
}

}  // namespace warpglass::profiler
