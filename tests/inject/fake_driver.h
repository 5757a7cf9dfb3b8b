#pragma once

#include <functional>

#include "fake_cupti.h"

inline auto* const the_context = reinterpret_cast<CUcontext>(1);
inline auto* const the_function = reinterpret_cast<CUfunction>(3);
// The one that runs its kernels while the others are being captured.
inline auto* const the_unrecorded_stream = reinterpret_cast<CUstream>(50);

extern int kernels_run;
// The process gets a signal while the kernel of this number, from 1, runs.
extern int signalled_kernel;
extern int signal_to_raise;
void run_halve(float* data);
// These are false unless the stream is being captured.
bool record_halve(float* data, bool programmatic = false);
bool record_memset(CUdeviceptr place);
void begin_recapture(CUstream stream);

template <class Place, class Value>
CUresult answer(Place* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

inline CUresult traced(CUpti_CallbackId id, const void* parameters, const std::function<void()>& work) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data = {CUPTI_API_ENTER, "", parameters, &result, "halve", the_context};
  report_to_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  work();
  data.callbackSite = CUPTI_API_EXIT;
  report_to_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}
