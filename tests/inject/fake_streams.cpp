// The fake driver's streams, events and contexts. All work is done at once, so these only report their calls.
#include "fake_driver.h"

namespace {

// A stream's handle is its id. Those from this one on belong to a green context.
constexpr uintptr_t kGreenStream = 100;
constexpr unsigned kGreenSms = 16;
auto* const green_context = reinterpret_cast<CUcontext>(4);

uintptr_t id_of(CUstream stream) { return reinterpret_cast<uintptr_t>(stream != nullptr ? stream : CU_STREAM_LEGACY); }

template <class Parameters>
CUresult report(CUpti_CallbackId id, const Parameters& parameters) {
  return traced(id, &parameters, [] {});
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned) { return answer(stream, CU_STREAM_LEGACY); }
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return answer(id, id_of(stream)); }
CUresult cuStreamGetFlags(CUstream, unsigned* flags) { return answer(flags, CU_STREAM_NON_BLOCKING); }

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return answer(context, id_of(stream) >= kGreenStream ? green_context : the_context);
}

CUresult cuCtxGetDevResource(CUcontext context, CUdevResource* resource, CUdevResourceType) {
  return answer(&resource->sm.smCount, context == green_context ? kGreenSms : 114);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return report(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, cuStreamSynchronize_params{stream});
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return report(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, cuEventRecord_params{event, stream});
}

CUresult cuEventQuery(CUevent event) {
  return report(CUPTI_DRIVER_TRACE_CBID_cuEventQuery, cuEventQuery_params{event});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return report(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, cuStreamWaitEvent_params{stream, event});
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn, void*) {
  return report(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, cuLaunchHostFunc_params{stream});
}
