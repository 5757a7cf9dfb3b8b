// What the GPU is. The answers come from its GPU file.
#include <cmath>
#include <cstring>

#include "gpu/shared_capacity.h"
#include "inject/cuda/device_queries.h"

namespace warpglass::cuda {

int device_attribute(const GpuConfig& gpu, CUdevice_attribute attribute) {
  const int shared_of_sm = largest_carveout(gpu.l1);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return gpu.chip.sms;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      return static_cast<int>(std::lround(gpu.chip.sm_clock * 1000));
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return static_cast<int>(std::lround(gpu.dram.clock * 1000));
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return gpu.dram.bus_width;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return static_cast<int>(std::min<double>(gpu.l2.size * 0x1p20, INT_MAX));
    case CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE:
      return device_attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / 8 * 5;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return gpu.sm.warps * kWarpLanes;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      return gpu.sm.blocks;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
      return gpu.sm.registers;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return shared_of_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return shared_of_sm - gpu.l1.reserved_shared;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return std::min(48 << 10, shared_of_sm - gpu.l1.reserved_shared);
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
      return gpu.l1.reserved_shared;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return std::min(1024, gpu.sm.warps * kWarpLanes);
    // Only Hopper's code can be executed, whatever GPU times it.
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return 9;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
      return INT_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return 65535;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
      return 64 << 10;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
      return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT:
      return 512;
    case CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE:
      return 128 << 20;
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT:
      return 4;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
      return 2;
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_ECC_ENABLED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return 1;
    // A feature that we lack, such as textures, reads as absent.
    default:
      require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
      return 0;
  }
}

}  // namespace warpglass::cuda

using namespace warpglass::cuda;

namespace {

template <class Body>
CUresult ask_device(CUdevice device, Body body) {
  return query([&](Driver& driver) {
    driver.gpu();
    require(device == 0, CUDA_ERROR_INVALID_DEVICE);
    body(driver.gpu());
  });
}

CUresult put_text(char* text, int room, CUdevice device,
                  const std::function<std::string(const warpglass::GpuConfig&)>& text_of) {
  return ask_device(device, [&](auto& gpu) {
    require(text != nullptr && room > 0);
    std::snprintf(text, room, "%s", text_of(gpu.config()).c_str());
  });
}

}  // namespace

CUresult cuInit(unsigned) {
  return ask_device(0, [](auto&) {});
}
CUresult cuDriverGetVersion(int* version) {
  return query([&](Driver&) { put(version, CUDA_VERSION); });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ask_device(ordinal, [&](auto&) { put(device, 0); });
}

CUresult cuDeviceGetCount(int* count) {
  put_if_wanted(count, 0);
  return ask_device(0, [&](auto&) { put(count, 1); });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return put_text(name, room, device, [](const auto& gpu) { return *gpu.chip.name + " (simulated)"; });
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice device) {
  return put_text(id, room, device, [](const auto&) { return "0000:00:00.0"; });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return ask_device(device, [&](auto&) { put(uuid, CUuuid{"Warpglass"}); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return ask_device(device, [&](auto& gpu) { put(bytes, gpu.memory().capacity()); });
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return ask_device(device | peer, [&](auto&) { put(can, 0); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return ask_device(device, [&](auto& gpu) { put(value, device_attribute(gpu.config(), attribute)); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  put_if_wanted(minor, 0);
  return cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
}

cudaError_t cudaDriverGetVersion(int* version) { return noted(cuDriverGetVersion(version)); }
cudaError_t cudaRuntimeGetVersion(int* version) { return noted(cuDriverGetVersion(version)); }
cudaError_t cudaGetDeviceCount(int* count) { return noted(cuDeviceGetCount(count)); }
cudaError_t cudaGetDevice(int* device) { return noted(cuDeviceGet(device, 0)); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }
cudaError_t cudaSetDevice(int device) { return noted(cuDeviceGet(&device, device)); }
cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }
cudaError_t cudaDeviceGetPCIBusId(char* id, int room, int device) {
  return noted(cuDeviceGetPCIBusId(id, room, device));
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return noted(cuDeviceCanAccessPeer(can, device, peer));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return noted(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return noted(ask_device(device, [&](auto& gpu) {
    put(properties, cudaDeviceProp{});
    cudaDeviceProp& all = *properties;
    const auto fill = [&](auto& field, cudaDeviceAttr attribute) {
      field = device_attribute(gpu.config(), static_cast<CUdevice_attribute>(attribute));
    };
    cuDeviceGetName(all.name, sizeof all.name, device);
    cuDeviceGetUuid(&all.uuid, device);
    all.totalGlobalMem = gpu.memory().capacity();
    for (int axis = 0; axis < 3; ++axis) {
      fill(all.maxThreadsDim[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxBlockDimX + axis));
      fill(all.maxGridSize[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxGridDimX + axis));
    }
    fill(all.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
    fill(all.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
    fill(all.warpSize, cudaDevAttrWarpSize);
    fill(all.memPitch, cudaDevAttrMaxPitch);
    fill(all.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
    fill(all.totalConstMem, cudaDevAttrTotalConstantMemory);
    fill(all.major, cudaDevAttrComputeCapabilityMajor);
    fill(all.textureAlignment, cudaDevAttrTextureAlignment);
    fill(all.texturePitchAlignment, cudaDevAttrTexturePitchAlignment);
    fill(all.surfaceAlignment, cudaDevAttrSurfaceAlignment);
    fill(all.multiProcessorCount, cudaDevAttrMultiProcessorCount);
    fill(all.canMapHostMemory, cudaDevAttrCanMapHostMemory);
    fill(all.concurrentKernels, cudaDevAttrConcurrentKernels);
    fill(all.ECCEnabled, cudaDevAttrEccEnabled);
    fill(all.asyncEngineCount, cudaDevAttrAsyncEngineCount);
    fill(all.unifiedAddressing, cudaDevAttrUnifiedAddressing);
    fill(all.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
    fill(all.l2CacheSize, cudaDevAttrL2CacheSize);
    fill(all.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize);
    fill(all.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
    fill(all.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
    fill(all.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported);
    fill(all.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported);
    fill(all.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    fill(all.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
    fill(all.managedMemory, cudaDevAttrManagedMemory);
    fill(all.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess);
    fill(all.computePreemptionSupported, cudaDevAttrComputePreemptionSupported);
    fill(all.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
    fill(all.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
    fill(all.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    fill(all.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
    fill(all.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize);
    fill(all.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
    fill(all.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
    fill(all.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
    fill(all.clusterLaunch, cudaDevAttrClusterLaunch);
  }));
}
