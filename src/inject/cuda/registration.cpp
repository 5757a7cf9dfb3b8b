// The calls that nvcc's generated code makes. Most come before main(), so they load nothing.
#include "inject/cuda/driver.h"

using namespace warpglass::cuda;

namespace {

struct CallConfiguration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

// A launch's arguments may launch too.
std::vector<CallConfiguration>& configurations() {
  thread_local auto* const stack = new std::vector<CallConfiguration>;
  return *stack;
}

}  // namespace

void** __cudaRegisterFatBinary(void* wrapper) {
  CUmodule module = nullptr;
  query([&](Driver& driver) { module = driver.modules.make({wrapper}); });
  return reinterpret_cast<void**>(module);
}

void __cudaRegisterFatBinaryEnd(void**) {}

// The destructors of static objects may still use the module.
void __cudaUnregisterFatBinary(void**) {}

void __cudaRegisterFunction(void** module, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  query([&](Driver& driver) { driver.functions[stub] = driver.function_named(driver.modules[module], name); });
}

void __cudaRegisterVar(void** module, char* shadow, char*, const char* name, int, size_t, int, int) {
  query([&](Driver& driver) { driver.variables[shadow] = {&driver.modules[module], name}; });
}

void __cudaRegisterManagedVar(void** module, void** pointer, char*, const char* name, int, size_t, int, int) {
  query([&](Driver& driver) { driver.modules[module].managed_pointers[pointer] = name; });
}

// Comes before the host's first use of a managed variable.
char __cudaInitModule(void** module) {
  return static_cast<char>(query([&](Driver& driver) { driver.load(driver.modules[module]); }) == CUDA_SUCCESS);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  if (configurations().empty()) return noted(static_cast<CUresult>(cudaErrorMissingConfiguration));
  const CallConfiguration& last = configurations().back();
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = last.stream;
  configurations().pop_back();
  return cudaSuccess;
}

// The stub serves as the handle, so that a module which cannot be loaded fails at each launch.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
