// A driver with one device and one pinned allocation, both in host memory,
// which runs one kernel: `halve` of tests/data/cubins/module.cu.
#include <dlfcn.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "fake_driver.h"

namespace {

// At the same addresses in every run, so that two captures give the same cycles.
template <size_t kBytes>
auto& mapped_at(uintptr_t address) {
  return *static_cast<char(*)[kBytes]>(
      mmap(reinterpret_cast<void*>(address), kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

auto& memory = mapped_at<1 << 16>(0x2000'0000'0000);
const CUdeviceptr memory_start = reinterpret_cast<CUdeviceptr>(memory);
auto& pinned = mapped_at<4096>(0x2100'0000'0000);
const CUdeviceptr pinned_start = reinterpret_cast<CUdeviceptr>(pinned);
auto* const the_module = reinterpret_cast<CUmodule>(2);

}  // namespace

int kernels_run = 0;
int signalled_kernel = 0;
int signal_to_raise = 0;

void run_halve(float* data) {
  if (++kernels_run == signalled_kernel) std::raise(signal_to_raise);
  data[0] = data[1] / (std::getenv("FAKE_FAULTY_GPU") != nullptr ? 3.0F : 2.0F);
}

CUresult cuInit(unsigned) {
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* const library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr)
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  return std::getenv("FAKE_STUB_DRIVER") != nullptr ? CUDA_ERROR_STUB_LIBRARY : answer(version, CUDA_VERSION);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  const cuModuleLoadData_params parameters = {module};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, &parameters, [&] {
    const std::string cubin = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    CUpti_ModuleResourceData loaded = {1, cubin.size(), cubin.data()};
    const CUpti_ResourceData data = {the_context, {}, &loaded};
    report_to_subscriber(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
    *module = the_module;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned, unsigned, unsigned block_x, unsigned, unsigned,
                        unsigned, CUstream stream, void** arguments, void**) {
  const cuLaunchKernel_params parameters = {function, grid_x, 1, 1, block_x, 1, 1, 0, stream, arguments};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, [&] {
    float* const data = *static_cast<float**>(arguments[0]);
    if (stream == the_unrecorded_stream || !record_halve(data)) run_halve(data);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  const cuLaunchKernelEx_params parameters = {config, function, arguments};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, &parameters, [&] {
    float* const data = *static_cast<float**>(arguments[0]);
    if (!record_halve(data, config->attrs->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION))
      run_halve(data);
  });
}

// These two leave the memory as it is.
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  const cuMemsetD32Async_params parameters = {to, value, count, stream};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemsetD32Async, &parameters, [&] { record_memset(to); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* box, CUstream stream) {
  const cuMemcpy2DAsync_v2_params parameters = {box, stream};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DAsync_v2, &parameters, [] {});
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  const cuMemcpyAsync_params parameters = {to, from, bytes, stream};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, &parameters,
                [&] { std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t) { return answer(address, memory_start); }
CUresult cuMemAllocHost(void** address, size_t) { return answer(address, pinned); }

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  *bytes = sizeof memory;
  return address - memory_start < sizeof memory ? answer(start, memory_start) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute*, void** values, CUdeviceptr address) {
  if (address - pinned_start < sizeof pinned) {
    *static_cast<CUdeviceptr*>(values[2]) = pinned_start;
    *static_cast<size_t*>(values[3]) = sizeof pinned;
    return answer(static_cast<unsigned*>(values[0]), CU_MEMORYTYPE_HOST);
  }
  return answer(static_cast<unsigned*>(values[0]), address - memory_start < sizeof memory ? CU_MEMORYTYPE_DEVICE : 0);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return answer(value, std::getenv("FAKE_AMPERE") ? 8 : 9);
  return answer(value, which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 114 : 0);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
  return answer(value, which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0);
}

CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* bytes) {
  *offset = 0;
  return index == 0 ? answer(bytes, sizeof(float*)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice) {
  std::strncpy(name, "Fake GPU", bytes);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, 0); }
CUresult cuFuncGetModule(CUmodule* module, CUfunction) { return answer(module, the_module); }
CUresult cuFuncGetName(const char** name, CUfunction) { return answer(name, "halve"); }
CUresult cuFuncLoad(CUfunction) { return CUDA_SUCCESS; }
