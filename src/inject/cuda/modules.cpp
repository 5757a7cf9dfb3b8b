// Modules and libraries, whether the program loads them or nvcc's code registers them.
#include <dlfcn.h>

#include "base/text.h"
#include "inject/cuda/driver.h"
#include "launch/module_image.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

std::string file_holding(const void* image) {
  Dl_info place = {};
  return dladdr(image, &place) != 0 ? printable(Path(place.dli_fname).filename().string()) : "a module";
}

std::shared_ptr<live::LiveModule> load_image(Driver& driver, std::string_view image, const std::string& source) {
  return std::make_shared<live::LiveModule>(driver.memory(), hopper_cubin_of(image, source), source);
}

std::string read_module_file(const char* path) {
  require(path != nullptr);
  require(std::filesystem::is_regular_file(path), CUDA_ERROR_FILE_NOT_FOUND);
  return read_file(path);
}

CUmodule as_module(const void* library) { return static_cast<CUmodule>(const_cast<void*>(library)); }

CUresult add_to_link(CUlinkState link, const std::function<std::string()>& read_image, const char* name) {
  return call([&](Driver& driver) {
    if (!driver.links[link].cubin.empty()) fail_as_lacking("linking several inputs with cuLink");
    link->cubin = hopper_cubin_of(read_image(), name != nullptr ? printable(name) : "a module");
  });
}

// The compiler's messages go to stderr, but programs print these.
void empty_logs(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned option = 0; option < count; ++option) {
    const bool is_log = options[option] == CU_JIT_INFO_LOG_BUFFER || options[option] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log) put_if_wanted(static_cast<char*>(values[option]), '\0');
  }
}

}  // namespace

live::LiveModule& Driver::load(CUmod_st& module) {
  if (module.loaded) return *module.loaded;
  require(module.image != nullptr, CUDA_ERROR_INVALID_HANDLE);
  module.loaded = load_image(*this, module_image_at(module.image), file_holding(module.image));
  for (const auto& [pointer, name] : module.managed_pointers)
    *pointer = reinterpret_cast<void*>(module.loaded->variable(name).value_or(AddressRange()).address);
  return *module.loaded;
}

CUfunction Driver::function_named(CUmod_st& module, const std::string& name) {
  std::shared_ptr<CUfunc_st>& known = module.functions[name];
  if (!known) known = std::make_shared<CUfunc_st>(CUfunc_st{&module, name});
  return functions[known.get()] = known.get();
}

CUfunc_st& Driver::function(const void* handle) {
  const auto found = functions.find(handle);
  require(found != functions.end(), CUDA_ERROR_INVALID_HANDLE);
  CUfunc_st& kernel = *found->second;
  const Cubin& cubin = load(*kernel.module).cubin();
  require(cubin.has_kernel(kernel.name), CUDA_ERROR_NOT_FOUND);
  if (!kernel.info) kernel.info = std::make_shared<KernelInfo>(cubin.info(kernel.name));
  return kernel;
}

AddressRange Driver::variable(const void* shadow) {
  const auto found = variables.find(shadow);
  const std::optional<AddressRange> place =
      found != variables.end() ? load(*found->second.first).variable(found->second.second) : std::nullopt;
  if (!place) throw Failure{static_cast<CUresult>(cudaErrorInvalidSymbol)};
  return *place;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&](Driver& driver) {
    require(image != nullptr);
    put(module, driver.modules.make({.loaded = load_image(driver, module_image_at(image), "a module")}));
  });
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return call([&](Driver& driver) {
    const std::string image = read_module_file(path);
    put(module, driver.modules.make({.loaded = load_image(driver, image, printable(path))}));
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  empty_logs(count, options, values);
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return query([&](Driver&) { put(mode, CU_MODULE_LAZY_LOADING); });
}

CUresult cuModuleUnload(CUmodule module) {
  return query([&](Driver& driver) {
    for (const auto& [name, function] : driver.modules[module].functions) driver.functions.erase(function.get());
    driver.modules.destroy(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&](Driver& driver) {
    require(name != nullptr);
    require(driver.load(driver.modules[module]).cubin().has_kernel(name), CUDA_ERROR_NOT_FOUND);
    put(function, driver.function_named(*module, name));
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return call([&](Driver& driver) {
    require(name != nullptr);
    const std::optional<AddressRange> variable = driver.load(driver.modules[module]).variable(name);
    if (!variable) throw Failure{CUDA_ERROR_NOT_FOUND};
    put_if_wanted(address, variable->address);
    put_if_wanted(bytes, variable->bytes);
  });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return call([&](Driver& driver) { put(count, driver.load(driver.modules[module]).cubin().kernel_names().size()); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return call([&](Driver& driver) {
    const std::vector<std::string> names = driver.load(driver.modules[module]).cubin().kernel_names();
    for (size_t at = 0; at < std::min<size_t>(room, names.size()); ++at)
      functions[at] = driver.function_named(*module, names[at]);
  });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned, CUlibraryOption*,
                           void**, unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**, unsigned, CUlibraryOption*,
                               void**, unsigned) {
  return cuModuleLoad(reinterpret_cast<CUmodule*>(library), path);
}
CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(as_module(library)); }
CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return call([&](Driver& driver) { put(module, &driver.modules[library]); });
}
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return cuModuleGetFunction(reinterpret_cast<CUfunction*>(kernel), as_module(library), name);
}
CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return cuModuleGetFunctionCount(count, as_module(library));
}
CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return cuModuleEnumerateFunctions(reinterpret_cast<CUfunction*>(kernels), room, as_module(library));
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return cuModuleGetGlobal(address, bytes, as_module(library), name);
}
CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return cuLibraryGetGlobal(address, bytes, library, name);
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call([&](Driver& driver) { put(function, &driver.function(kernel)); });
}

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  empty_logs(count, options, values);
  return call([&](Driver& driver) { put(link, driver.links.make()); });
}
CUresult cuLinkDestroy(CUlinkState link) {
  return call([&](Driver& driver) { driver.links.destroy(link); });
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType, void* image, size_t bytes, const char* name, unsigned,
                       CUjit_option*, void**) {
  return add_to_link(
      link, [&] { return std::string(static_cast<const char*>(image), bytes); }, name);
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType, const char* path, unsigned, CUjit_option*, void**) {
  return add_to_link(
      link, [&] { return read_module_file(path); }, path);
}

CUresult cuLinkComplete(CUlinkState link, void** cubin, size_t* bytes) {
  return call([&](Driver& driver) {
    put(cubin, driver.links[link].cubin.data());
    put_if_wanted(bytes, link->cubin.size());
  });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return noted(cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image));
}
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**, unsigned,
                                    cudaLibraryOption*, void**, unsigned) {
  return noted(cuModuleLoad(reinterpret_cast<CUmodule*>(library), path));
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return noted(cuLibraryUnload(library)); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return noted(cuLibraryGetKernel(kernel, library, name));
}
cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return noted(cuLibraryGetGlobal(as_addresses(pointer), bytes, library, name));
}
cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return runtime_call([&](Driver& driver) { put(as_addresses(pointer), driver.variable(symbol).address); });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return runtime_call([&](Driver& driver) { put(bytes, driver.variable(symbol).bytes); });
}
cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return runtime_call([&](Driver& driver) { put(function, &driver.function(stub)); });
}
cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(kernel), stub);
}
