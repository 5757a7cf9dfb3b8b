#pragma once

#include <cuda.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <cupti_version.h>

#include <cstddef>

// CUPTI's arguments grow from release to release, and a library refuses a size from a later one. A program may have
// loaded any release of our major version, so each argument has the size that the first of those gave it.
namespace warpglass::profiler {

template <class Params>
struct FirstRelease;

#define WARPGLASS_ENDS_WITH(type, field)                                     \
  template <>                                                                \
  struct FirstRelease<type> {                                                \
    static constexpr size_t kSize = CUPTI_PROFILER_STRUCT_SIZE(type, field); \
  }

WARPGLASS_ENDS_WITH(CUpti_Device_GetChipName_Params, pChipName);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_CounterDataImage_Initialize_Params, pCounterData);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_CounterData_GetSampleInfo_Params, endTimestamp);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_DecodeData_Params, overflow);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_Disable_Params, pPmSamplingObject);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_Enable_Params, pPmSamplingObject);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_GetCounterAvailability_Params, pCounterAvailabilityImage);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_GetCounterDataInfo_Params, numCompletedSamples);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_GetCounterDataSize_Params, counterDataSize);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_Start_Params, pPmSamplingObject);
WARPGLASS_ENDS_WITH(CUpti_PmSampling_Stop_Params, pPmSamplingObject);
WARPGLASS_ENDS_WITH(CUpti_Profiler_DeviceSupported_Params, api);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_Deinitialize_Params, pHostObject);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetBaseMetrics_Params, numMetrics);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetMetricProperties_Params, metricType);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetSubMetrics_Params, ppSubMetrics);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_GetSupportedChips_Params, ppChipNames);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Host_Initialize_Params, pHostObject);
WARPGLASS_ENDS_WITH(CUpti_Profiler_Initialize_Params, pPriv);
#if CUPTI_API_VERSION >= 130000
WARPGLASS_ENDS_WITH(CUpti_PmSampling_SetConfig_Params, hwBufferAppendMode);
#else
WARPGLASS_ENDS_WITH(CUpti_PmSampling_SetConfig_Params, triggerMode);
#endif

// A zeroed argument of a CUPTI call, with its size set.
#define CUPTI_PARAMS(type, ...) \
  type { .structSize = warpglass::profiler::FirstRelease<type>::kSize, __VA_ARGS__ }

}  // namespace warpglass::profiler
