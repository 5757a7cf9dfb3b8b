#include "fake_cupti.h"

#include <cstdlib>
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
  *name = nullptr;
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) *name = "cuLaunchKernel";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData) *name = "cuModuleLoadData";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync) *name = "cuMemcpyAsync";
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "an error";
  return CUPTI_SUCCESS;
}
