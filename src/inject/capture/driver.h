// The CUDA driver, opened at run time so that the library also loads where there is none.
#pragma once

#include <cuda.h>

namespace warpglass::inject {

// clang-format off
#define WARPGLASS_DRIVER_FUNCTIONS(X)                                                                                  \
  X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSynchronize) X(cuDeviceGetAttribute)                 \
  X(cuDeviceGetName) X(cuFuncGetAttribute) X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuFuncLoad)     \
  X(cuGetErrorName) X(cuGraphAddEmptyNode) X(cuGraphChildGraphNodeGetGraph) X(cuGraphClone) X(cuGraphCreate)           \
  X(cuGraphDebugDotPrint) X(cuGraphDestroy) X(cuGraphDestroyNode) X(cuGraphEventRecordNodeSetEvent)                    \
  X(cuGraphEventWaitNodeSetEvent) X(cuGraphExecDestroy) X(cuGraphGetEdges_v2) X(cuGraphGetNodes)                       \
  X(cuGraphHostNodeSetParams) X(cuGraphInstantiateWithFlags) X(cuGraphKernelNodeGetAttribute)                          \
  X(cuGraphKernelNodeGetParams) X(cuGraphKernelNodeSetParams) X(cuGraphLaunch) X(cuGraphMemcpyNodeSetParams)           \
  X(cuGraphMemsetNodeSetParams) X(cuGraphNodeFindInClone) X(cuGraphNodeGetType) X(cuGraphNodeSetEnabled)               \
  X(cuGraphNodeSetParams) X(cuKernelGetFunction) X(cuLaunchKernel) X(cuMemGetAddressRange) X(cuMemcpyAsync)            \
  X(cuMemsetD8Async) X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleLoadData) X(cuPointerGetAttributes)         \
  X(cuStreamCreate) X(cuStreamGetCaptureInfo_v3) X(cuStreamGetCtx) X(cuStreamGetId) X(cuStreamIsCapturing)             \
  X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode) X(cuCtxGetCurrent)                                       \
  X(cuGraphEventRecordNodeGetEvent) X(cuGraphEventWaitNodeGetEvent) X(cuGraphMemcpyNodeGetParams)                      \
  X(cuGraphMemsetNodeGetParams) X(cuStreamGetAttribute) X(cuStreamGetFlags) X(cuStreamGetPriority)                  \
  X(cuLibraryGetModule)
// Null where the driver lacks them.
#define WARPGLASS_OPTIONAL_DRIVER_FUNCTIONS(X) X(cuCtxFromGreenCtx) X(cuCtxGetDevResource)
// clang-format on

struct Driver {
#define WARPGLASS_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_DECLARE)
  WARPGLASS_OPTIONAL_DRIVER_FUNCTIONS(WARPGLASS_DECLARE)
#undef WARPGLASS_DECLARE
};

// Throws InputError if the driver is missing or too old.
const Driver& driver();

// Throws "cannot ACTION: REASON".
void check(CUresult result, const char* action);

// While one lives, this thread's driver calls are ours: the callbacks ignore them, and they are allowed although a
// stream is being captured.
class OwnCalls {
 public:
  explicit OwnCalls(CUcontext context = nullptr);
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

  static bool in_progress();

 private:
  CUstreamCaptureMode former_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool pushed_ = false;
};

// Whether work given to the stream goes into a graph instead of running.
bool is_being_captured(CUstream stream);
CUcontext context_of(CUstream stream);
// Most calls that take a CUfunction take a CUkernel as well.
CUfunction function_of(CUfunction function_or_kernel);

}  // namespace warpglass::inject
