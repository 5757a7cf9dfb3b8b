#pragma once

#include <cuda.h>
#include <cupti_result.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "base/cuda_installations.h"
#include "profiler/support/messages.h"

// NVIDIA's libraries, loaded on first use. Header-only, because the launch recorder shares it and links no protobuf.
namespace warpglass::profiler {

inline void* driver_library() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw Unavailable("no NVIDIA driver was found (libcuda.so.1); use a machine with a GPU");
  return library;
}

inline void* cupti_library() {
  const std::string name = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  static void* const library = load_cupti({name}, WARPGLASS_CUPTI_ROOT);
  if (library == nullptr)
    throw Unavailable(name + " was not found; run `pip install nvidia-cuda-cupti`, or set CUDA_HOME");
  return library;
}

template <class Function>
Function* required_symbol(void* library, const char* name) {
  void* const symbol = dlsym(library, name);
  if (symbol == nullptr) throw Unavailable(fmt::format("{} is missing; update the NVIDIA driver and CUDA", name));
  return reinterpret_cast<Function*>(symbol);
}

// Expanded twice, since cuda.h renames functions with macros.
#define WARPGLASS_QUOTED(name) #name
#define WARPGLASS_SYMBOL(library, name)                                                        \
  ([] {                                                                                        \
    static auto* const function =                                                              \
        warpglass::profiler::required_symbol<decltype(name)>(library, WARPGLASS_QUOTED(name)); \
    return function;                                                                           \
  }())
#define DRIVER(name) WARPGLASS_SYMBOL(warpglass::profiler::driver_library(), name)
#define CUPTI(name) WARPGLASS_SYMBOL(warpglass::profiler::cupti_library(), name)

inline void require(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_NO_DEVICE) throw Unavailable("there is no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  const char* reason = "unknown error";
  DRIVER(cuGetErrorString)(result, &reason);
  throw Unavailable(fmt::format("cannot {}: {}", action, reason != nullptr ? reason : "unknown error"));
}

inline const char* cure_for(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "; the counters are restricted, so run as root with CAP_SYS_ADMIN (docker: --cap-add SYS_ADMIN) or load "
             "the driver with NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "; have the host's administrator enable profiling for this virtual GPU";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "; turn confidential computing off";
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
      return "; use a whole GPU instead of a MIG instance";
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
      return "; use native Linux instead of WSL";
    case CUPTI_ERROR_OUT_OF_MEMORY:
      return "; lower hw_buffer_size";
    default:
      return "; if another profiler is attached (ncu, nsys, DCGM, a second sampler), end it or run `dcgmi profile "
             "--pause`";
  }
}

inline void require(CUptiResult result, const char* action) {
  if (result == CUPTI_SUCCESS) return;
  const char* reason = "unknown error";
  CUPTI(cuptiGetResultString)(result, &reason);
  throw Unavailable(fmt::format("cannot {}: {}{}", action, reason, cure_for(result)));
}

inline std::string uuid_text(const CUuuid& uuid) {
  std::string text;
  for (const char byte : uuid.bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

}  // namespace warpglass::profiler
