// Contexts and their settings. All contexts share the one GPU's memory and streams.
#include "inject/cuda/driver.h"

using namespace warpglass::cuda;

namespace {

// Never destroyed, since a thread's objects end before the handlers of exit() run.
std::vector<CUcontext>& context_stack() {
  thread_local auto* const stack = new std::vector<CUcontext>;
  return *stack;
}

}  // namespace

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned flags, CUdevice device) {
  return call([&](Driver& driver) {
    require(device == 0, CUDA_ERROR_INVALID_DEVICE);
    put(context, driver.contexts.make({flags}));
    context_stack().push_back(*context);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return query([&](Driver& driver) {
    driver.contexts.destroy(context);
    std::erase(context_stack(), context);
    driver.host_waits_for_all();
    driver.fault = CUDA_SUCCESS;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return query([&](Driver&) { context_stack().push_back(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return query([&](Driver&) {
    require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT);
    put_if_wanted(context, context_stack().back());
    context_stack().pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  cuCtxPopCurrent(nullptr);
  return context != nullptr ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return query([&](Driver& driver) {
    put(context, context_stack().empty() ? &driver.primary_context : context_stack().back());
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call([&](Driver& driver) {
    require(device == 0, CUDA_ERROR_INVALID_DEVICE);
    put(context, &driver.primary_context);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* is_active) {
  put_if_wanted(is_active, 1);
  return query([&](Driver& driver) { put(flags, driver.primary_context.flags); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned flags) {
  return call([&](Driver& driver) { driver.primary_context.flags = flags; });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  return query([](Driver& driver) { driver.flush_printed(); });
}
CUresult cuDevicePrimaryCtxReset(CUdevice) {
  return query([](Driver& driver) { driver.reset(); });
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuDeviceGet(device, 0); }
CUresult cuCtxGetApiVersion(CUcontext, unsigned* version) {
  return query([&](Driver&) { put(version, 3020); });
}
CUresult cuCtxSetCacheConfig(CUfunc_cache) { return accept(); }
CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return call([&](Driver&) { put(config, CU_FUNC_CACHE_PREFER_NONE); });
}
CUresult cuCtxResetPersistingL2Cache() { return accept(); }
CUresult cuProfilerStart() { return accept(); }
CUresult cuProfilerStop() { return accept(); }

CUresult cuCtxSynchronize() {
  return query([](Driver& driver) {
    driver.host_waits_for_all();
    require(driver.fault == CUDA_SUCCESS, driver.fault);
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return call([&](Driver& driver) {
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) require(driver.memory().set_heap_bytes(value));
    driver.limits[limit] = value;
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return call([&](Driver& driver) {
    driver.limits.insert(
        {{CU_LIMIT_STACK_SIZE, 1024}, {CU_LIMIT_PRINTF_FIFO_SIZE, 8 << 20}, {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64}});
    put(value, limit == CU_LIMIT_MALLOC_HEAP_SIZE ? driver.memory().heap_bytes() : driver.limits[limit]);
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  put_if_wanted(least, 0);
  put_if_wanted(greatest, -5);
  return accept();
}

cudaError_t cudaDeviceSynchronize() { return noted(cuCtxSynchronize()); }
cudaError_t cudaDeviceReset() { return noted(cuDevicePrimaryCtxReset(0)); }
cudaError_t cudaSetDeviceFlags(unsigned flags) { return noted(cuDevicePrimaryCtxSetFlags(0, flags)); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return noted(cuDevicePrimaryCtxGetState(0, flags, nullptr)); }
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return noted(cuCtxSetLimit(static_cast<CUlimit>(limit), value));
}
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return noted(cuCtxGetLimit(value, static_cast<CUlimit>(limit)));
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return noted(cuCtxGetStreamPriorityRange(least, greatest));
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return noted(cuCtxGetCacheConfig(reinterpret_cast<CUfunc_cache*>(config)));
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return noted(accept()); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return noted(accept()); }
cudaError_t cudaCtxResetPersistingL2Cache() { return noted(accept()); }
cudaError_t cudaProfilerStart() { return noted(accept()); }
cudaError_t cudaProfilerStop() { return noted(accept()); }
