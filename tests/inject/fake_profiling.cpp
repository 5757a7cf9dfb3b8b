// What the profiler asks of CUPTI. It has a function that 13.2 added, but takes only the sizes of 13.0.
#include <cupti_profiler_host.h>

#include <cstdlib>
#include <utility>

#include "fake_cupti.h"

namespace {

int number_in(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : 0;
}

CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
size_t dropped_records = 0;

}  // namespace

asm(".globl cuptiProfilerHostGetSinglePassSets\n.set cuptiProfilerHostGetSinglePassSets, cuptiProfilerHostInitialize");

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* parameters) {
  if (parameters->structSize != CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject))
    return CUPTI_ERROR_INVALID_PARAMETER;
  return static_cast<CUptiResult>(number_in("FAKE_METRICS_ERROR"));
}

CUptiResult cuptiProfilerHostGetSupportedChips(CUpti_Profiler_Host_GetSupportedChips_Params* parameters) {
  static const char* chips[] = {"GH100"};
  parameters->numChips = 1;
  parameters->ppChipNames = chips;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params*) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNextRecord(uint8_t*, size_t, CUpti_Activity**) { return CUPTI_ERROR_MAX_LIMIT_REACHED; }

// The flush at exit loses records both before and after its one, empty buffer.
CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  if (flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) return CUPTI_SUCCESS;
  uint8_t* buffer = nullptr;
  size_t bytes = 0;
  size_t most_records = 0;
  request_buffer(&buffer, &bytes, &most_records);
  dropped_records += number_in("FAKE_DROPPED_RECORDS");
  complete_buffer(nullptr, 0, buffer, bytes, 0);
  dropped_records += number_in("FAKE_DROPPED_RECORDS");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = std::exchange(dropped_records, 0);
  return CUPTI_SUCCESS;
}
