// A kernel's attributes, and how many of its blocks fit.
#include "gpu/occupancy.h"
#include "inject/cuda/device_queries.h"
#include "inject/cuda/launches.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

// All zeros if nothing fits.
Occupancy occupancy_of(Driver& driver, const CUfunc_st& function, const CUlaunchConfig& config) {
  LaunchShape shape = shape_of(function, config);
  shape.cooperative = false;
  require(shape.block.count() != 0 && shape.blocks_per_cluster() != 0);
  try {
    return shape.block.count() <= 1024 ? compute_occupancy(driver.gpu().config(), shape) : Occupancy();
  } catch (const InputError&) {
    return {};
  }
}

int blocks_per_sm(Driver& driver, const CUfunc_st& function, int threads, size_t shared_bytes) {
  if (std::cmp_greater(shared_bytes,
                       function_attribute(driver, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)))
    return 0;
  return static_cast<int>(occupancy_of(driver, function, config_of(1, threads, shared_bytes)).blocks_per_sm);
}

CUfunction as_function(const void* handle) { return static_cast<CUfunction>(const_cast<void*>(handle)); }

}  // namespace

int cuda::function_attribute(Driver& driver, const CUfunc_st& function, CUfunction_attribute attribute) {
  if (const auto chosen = function.chosen.find(attribute); chosen != function.chosen.end()) return chosen->second;
  const KernelInfo& kernel = *function.info;
  const Dim3 cluster = kernel.required_cluster.value_or(Dim3{0, 0, 0});
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: {
      int threads = kernel.required_block      ? kernel.required_block->count()
                    : kernel.most_threads != 0 ? kernel.most_threads
                                               : 1024;
      while (threads > kWarpLanes && occupancy_of(driver, function, config_of(1, threads, 0)).blocks_per_sm == 0)
        threads -= kWarpLanes;
      return threads;
    }
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return kernel.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return function.module->loaded->constant_bytes();
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return kernel.local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return kernel.registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return function.module->loaded->cubin().virtual_architecture();
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return function.module->loaded->cubin().architecture();
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return std::max<int>(0, device_attribute(driver.gpu().config(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) -
                                  kernel.static_shared_bytes);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return -1;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return kernel.required_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return cluster.x;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return cluster.y;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return cluster.z;
    default:
      require(attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call([&](Driver& driver) { put(value, function_attribute(driver, driver.function(function), attribute)); });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call([&](Driver& driver) {
    CUfunc_st& function = driver.function(handle);
    require(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && attribute < CU_FUNC_ATTRIBUTE_MAX);
    const int most_shared =
        device_attribute(driver.gpu().config(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      require(value >= 0 && value + int64_t{function.info->static_shared_bytes} <= most_shared);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) require(value >= -1 && value <= 100);
    function.chosen[attribute] = value;
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  constexpr int kCarveouts[] = {-1, 100, 0, 50};
  return config < std::size(kCarveouts)
             ? cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kCarveouts[config])
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetSharedMemConfig(CUfunction, CUsharedconfig) { return accept(); }
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return call([&](Driver& driver) { put(name, driver.function(function).name.c_str()); });
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return call([&](Driver& driver) { put(module, driver.function(function).module); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return call([&](Driver& driver) {
    const std::vector<KernelParameter>& parameters = driver.function(function).info->parameters;
    require(index < parameters.size());
    put(offset, parameters[index].offset);
    put_if_wanted(bytes, parameters[index].bytes);
  });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice) {
  return cuFuncGetAttribute(value, attribute, as_function(kernel));
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice) {
  return cuFuncSetAttribute(as_function(kernel), attribute, value);
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) { return cuFuncGetName(name, as_function(kernel)); }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return cuFuncGetParamInfo(as_function(kernel), index, offset, bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return call(
      [&](Driver& driver) { put(blocks, blocks_per_sm(driver, driver.function(function), threads, shared_bytes)); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared_bytes, unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle, CUoccupancyB2DSize shared_bytes_of,
                                          size_t shared_bytes, int most_threads) {
  return call([&](Driver& driver) {
    const CUfunc_st& function = driver.function(handle);
    const int most = std::min(most_threads > 0 ? most_threads : INT_MAX,
                              function_attribute(driver, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    int best_threads = 0, best_blocks = 0;
    for (int threads = most; threads > 0; threads = (threads - 1) / kWarpLanes * kWarpLanes) {
      const int blocks = blocks_per_sm(driver, function, threads,
                                       shared_bytes_of != nullptr ? shared_bytes_of(threads) : shared_bytes);
      if (blocks * threads > best_blocks * best_threads)
        std::tie(best_threads, best_blocks) = std::pair(threads, blocks);
    }
    put(block, best_threads);
    put(grid, best_blocks * driver.gpu().config().chip.sms);
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_of, size_t shared_bytes,
                                                   int most_threads, unsigned) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_bytes_of, shared_bytes, most_threads);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, CUfunction handle, int blocks, int threads) {
  return call([&](Driver& driver) {
    const CUfunc_st& function = driver.function(handle);
    require(blocks > 0 && blocks_per_sm(driver, function, threads, 0) >= blocks);
    put(shared_bytes, 0);
    for (size_t step = 1 << 24; step != 0; step /= 2)
      *shared_bytes += blocks_per_sm(driver, function, threads, *shared_bytes + step) >= blocks ? step : 0;
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  return call([&](Driver& driver) {
    require(config != nullptr);
    put(clusters, occupancy_of(driver, driver.function(function), *config).resident_clusters);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction handle, const CUlaunchConfig* config) {
  return call([&](Driver& driver) {
    require(config != nullptr);
    const CUfunc_st& function = driver.function(handle);
    if (function.info->required_cluster) return put(blocks, function.info->required_cluster->count());
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {
        function_attribute(driver, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) != 0 ? 16U : 8U, 1,
        1};
    CUlaunchConfig tried = *config;
    tried.attrs = &cluster;
    tried.numAttrs = 1;
    while (cluster.value.clusterDim.x != 0 && occupancy_of(driver, function, tried).resident_clusters == 0)
      --cluster.value.clusterDim.x;
    put(blocks, cluster.value.clusterDim.x);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* all, const void* handle) {
  return runtime_call([&](Driver& driver) {
    const auto fill = [&, &function = driver.function(handle)](auto& field, CUfunction_attribute attribute) {
      field = function_attribute(driver, function, attribute);
    };
    put(all, cudaFuncAttributes{});
    fill(all->sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    fill(all->constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    fill(all->localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    fill(all->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    fill(all->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS);
    fill(all->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    fill(all->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    fill(all->maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    fill(all->preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    fill(all->clusterDimMustBeSet, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    fill(all->requiredClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    fill(all->requiredClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    fill(all->requiredClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    fill(all->clusterSchedulingPolicyPreference, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
    fill(all->nonPortableClusterSizeAllowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return noted(cuFuncSetAttribute(as_function(function), static_cast<CUfunction_attribute>(attribute), value));
}
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
  return noted(cuFuncSetCacheConfig(as_function(function), static_cast<CUfunc_cache>(config)));
}
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return noted(accept()); }
cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return noted(cuFuncGetName(name, as_function(function)));
}
cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
  return noted(cuFuncGetParamInfo(as_function(function), index, offset, bytes));
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return noted(cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, as_function(function), threads, shared_bytes));
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* function, int blocks,
                                                      int threads) {
  return noted(cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes, as_function(function), blocks, threads));
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  const CUlaunchConfig same = config_of(config);
  return noted(cuOccupancyMaxActiveClusters(clusters, as_function(function), &same));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function, const cudaLaunchConfig_t* config) {
  const CUlaunchConfig same = config_of(config);
  return noted(cuOccupancyMaxPotentialClusterSize(blocks, as_function(function), &same));
}
