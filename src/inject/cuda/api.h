// CUDA's declarations, which this library defines and exports.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>

extern "C" {
// What nvcc's generated code calls.
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaUnregisterFatBinary(void** module);
void __cudaRegisterFunction(void** module, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*);
void __cudaRegisterVar(void** module, char* shadow, char*, const char* name, int, size_t, int, int);
void __cudaRegisterManagedVar(void** module, void** pointer, char*, const char* name, int, size_t, int, int);
char __cudaInitModule(void** module);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream);
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream);

// Their headers are not in every installation.
cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
CUresult cuProfilerStart();
CUresult cuProfilerStop();
}
#pragma GCC visibility pop
