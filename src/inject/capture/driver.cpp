#include "inject/capture/driver.h"

#include <dlfcn.h>

#include "base/error.h"

namespace warpglass::inject {
namespace {

thread_local int own_call_depth = 0;

template <class Function>
void load_driver_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) throw InputError("the NVIDIA driver lacks {}; capturing needs version 550 or later", name);
}

Driver open_driver() {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw InputError("there is no NVIDIA driver: {}", dlerror());
  Driver functions;
  // The second step lets cuda.h turn a name into that of its current version first.
#define WARPGLASS_QUOTE(name) #name
#define WARPGLASS_LOAD(name) load_driver_function(library, WARPGLASS_QUOTE(name), functions.name);
  WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_LOAD)
#define WARPGLASS_TRY(name) functions.name = reinterpret_cast<decltype(&::name)>(dlsym(library, WARPGLASS_QUOTE(name)));
  WARPGLASS_OPTIONAL_DRIVER_FUNCTIONS(WARPGLASS_TRY)
  return functions;
}

}  // namespace

const Driver& driver() {
  static const Driver functions = open_driver();
  return functions;
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  driver().cuGetErrorName(result, &name);
  throw KernelError("cannot {}: {}", action, name != nullptr ? name : "unknown CUDA error");
}

OwnCalls::OwnCalls(CUcontext context) {
  ++own_call_depth;
  driver().cuThreadExchangeStreamCaptureMode(&former_mode_);
  pushed_ = context != nullptr && driver().cuCtxPushCurrent(context) == CUDA_SUCCESS;
}

OwnCalls::~OwnCalls() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
  driver().cuThreadExchangeStreamCaptureMode(&former_mode_);
  --own_call_depth;
}

bool OwnCalls::in_progress() { return own_call_depth > 0; }

bool is_being_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().cuStreamIsCapturing(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUcontext context_of(CUstream stream) {
  CUcontext context = nullptr;
  check(driver().cuStreamGetCtx(stream, &context), "find a stream's context");
  return context;
}

CUfunction function_of(CUfunction function_or_kernel) {
  CUfunction function = nullptr;
  const CUresult result = driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(function_or_kernel));
  return result == CUDA_SUCCESS ? function : function_or_kernel;
}

}  // namespace warpglass::inject
