// The calls in which the driver may load a module. With lazy loading, that is any first use of a library.
#include <cupti.h>

#include "inject/capture/api_call.h"

namespace warpglass::inject {
namespace {

CUmodule module_of(CUmodule module) { return module; }

CUmodule module_of(CUlibrary library) {
  CUmodule module = nullptr;
  return driver().cuLibraryGetModule(&module, library) == CUDA_SUCCESS ? module : nullptr;
}

CUmodule module_of(CUfunction function_or_kernel) {
  CUmodule module = nullptr;
  return driver().cuFuncGetModule(&module, function_of(function_or_kernel)) == CUDA_SUCCESS ? module : nullptr;
}

CUmodule module_of(CUkernel kernel) { return module_of(reinterpret_cast<CUfunction>(kernel)); }

template <class Handle>
CUmodule module_of(Handle** returned) {
  return module_of(*returned);
}

template <class Parameters, class Handle>
Handle argument(const ApiCall& api, Handle Parameters::*member) {
  return api.as<Parameters>().*member;
}

// Asking for the module would load it, so that waits until the call has loaded one.
template <auto kHandle>
AfterCall tie_to(const ApiCall& api) {
  return [&state = api.state, handle = argument(api, kHandle)](CUresult& result) {
    if (result == CUDA_SUCCESS && Modules::has_last_load()) state.modules.tie_last_load(module_of(handle));
  };
}

}  // namespace

void tie_last_load_to(ProcessState& state, CUfunction function_or_kernel) {
  if (Modules::has_last_load()) state.modules.tie_last_load(module_of(function_or_kernel));
}

// The calls under one wildcard have the handle in the same place.
std::vector<ApiHandler> module_handlers() {
  return {{"cuModuleLoad*", tie_to<&cuModuleLoadData_params::module>},
          {"cuLibraryLoad*", tie_to<&cuLibraryLoadData_params::library>},
          {"cuLibraryGetModule", tie_to<&cuLibraryGetModule_params::pMod>},
          {"cuLibraryGetKernel", tie_to<&cuLibraryGetKernel_params::library>},
          {"cuLibraryGetGlobal", tie_to<&cuLibraryGetGlobal_params::library>},
          {"cuLibraryGetManaged", tie_to<&cuLibraryGetManaged_params::library>},
          {"cuKernelGetFunction", tie_to<&cuKernelGetFunction_params::pFunc>},
          {"cuKernelGetAttribute", tie_to<&cuKernelGetAttribute_params::kernel>},
          {"cuKernelSetAttribute", tie_to<&cuKernelSetAttribute_params::kernel>},
          {"cuKernelSetCacheConfig", tie_to<&cuKernelSetCacheConfig_params::kernel>},
          {"cuKernelGetParamInfo", tie_to<&cuKernelGetParamInfo_params::kernel>},
          {"cuFuncGetAttribute", tie_to<&cuFuncGetAttribute_params::hfunc>},
          {"cuFuncSet*", tie_to<&cuFuncSetAttribute_params::hfunc>},
          {"cuOccupancyMaxActive*", tie_to<&cuOccupancyMaxActiveClusters_params::func>},
          {"cuOccupancyMaxPotentialBlockSize*", tie_to<&cuOccupancyMaxPotentialBlockSize_params::func>},
          {"cuOccupancyMaxPotentialClusterSize", tie_to<&cuOccupancyMaxPotentialClusterSize_params::func>}};
}

}  // namespace warpglass::inject
