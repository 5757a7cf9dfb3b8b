#include "fake_cupti.h"

#include <cstdlib>
#include <map>
#include <set>

namespace {

CUpti_CallbackFunc callback = nullptr;
void* callback_data = nullptr;
std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;

}  // namespace

void report_to_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (enabled.contains({domain, id})) callback(callback_data, domain, id, data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc function, void* data) {
  if (std::getenv("FAKE_OTHER_PROFILER") != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  callback = function;
  callback_data = data;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  enabled.insert({domain, id});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, uint32_t id, const char** name) {
#define NAMED(function) \
  { CUPTI_DRIVER_TRACE_CBID_##function, #function }
  static const std::map<uint32_t, const char*> names = {NAMED(cuLaunchKernel),
                                                        NAMED(cuModuleLoadData),
                                                        NAMED(cuMemcpyAsync),
                                                        NAMED(cuStreamBeginCapture_v2),
                                                        NAMED(cuStreamEndCapture),
                                                        NAMED(cuGraphInstantiateWithFlags),
                                                        NAMED(cuGraphLaunch),
                                                        NAMED(cuGraphNodeSetEnabled),
                                                        NAMED(cuLaunchKernelEx),
                                                        NAMED(cuMemsetD32Async),
                                                        NAMED(cuMemcpy2DAsync_v2),
                                                        NAMED(cuEventRecord),
                                                        NAMED(cuEventQuery),
                                                        NAMED(cuStreamWaitEvent),
                                                        NAMED(cuStreamSynchronize),
                                                        NAMED(cuLaunchHostFunc),
                                                        {kRecaptureCallbackId, "cuStreamBeginRecaptureToGraph"}};
  if (!names.contains(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_UNKNOWN ? "CUPTI_ERROR_UNKNOWN" : "an error";
  return CUPTI_SUCCESS;
}
