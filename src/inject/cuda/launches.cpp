#include "inject/cuda/launches.h"

#include "capture/omitted.h"
#include "gpu/occupancy.h"
#include "inject/cuda/device_queries.h"
#include "report/text_report.h"

namespace warpglass::cuda {
namespace {

constexpr uint32_t kPortableClusterBlocks = 8;

std::span<const CUlaunchAttribute> attributes_of(const CUlaunchConfig& config) {
  return {config.attrs, config.numAttrs};
}

// `extra` is a list of keys and values that names one buffer with all the arguments.
std::string packed_parameters(const KernelInfo& kernel, void** arguments, void** extra) {
  std::string bytes(kernel.parameter_bytes, '\0');
  if (arguments != nullptr) {
    for (const KernelParameter& parameter : kernel.parameters) {
      require(*arguments != nullptr);
      bytes.replace(parameter.offset, parameter.bytes, static_cast<const char*>(*arguments++), parameter.bytes);
    }
    return bytes;
  }
  std::map<void*, const char*> given;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
    given[extra[0]] = static_cast<const char*>(extra[1]);
  if (bytes.empty()) return bytes;
  const auto* const size = reinterpret_cast<const size_t*>(given[CU_LAUNCH_PARAM_BUFFER_SIZE]);
  require(size != nullptr && given[CU_LAUNCH_PARAM_BUFFER_POINTER] != nullptr);
  std::copy_n(given[CU_LAUNCH_PARAM_BUFFER_POINTER], std::min(*size, bytes.size()), bytes.data());
  return bytes;
}

// A GPU gives only the code; the reason goes to stderr.
void check_launch(Driver& driver, const CUfunc_st& function, const LaunchShape& shape) {
  const auto refuse = [&](CUresult code, const std::string& reason) {
    tell_once(fmt::format("{} was not launched: {}", short_kernel_name(function.name), reason));
    throw Failure{code};
  };
  const auto attribute = [&](CUfunction_attribute which) {
    return static_cast<uint32_t>(function_attribute(driver, function, which));
  };
  const auto unless_valid = [&](CUresult code, const auto& check) {
    try {
      check();
    } catch (const InputError& error) {
      refuse(code, error.what());
    }
  };
  LaunchShape plain = shape;
  plain.cluster.reset();
  plain.cooperative = false;
  unless_valid(CUDA_ERROR_INVALID_VALUE, [&] { plain.validate("its shape"); });
  unless_valid(CUDA_ERROR_INVALID_CLUSTER_SIZE, [&] { shape.validate("its shape"); });
  const KernelInfo& kernel = *function.info;
  if (kernel.required_block.value_or(shape.block) != shape.block ||
      (kernel.most_threads != 0 && shape.block.count() > kernel.most_threads))
    refuse(CUDA_ERROR_INVALID_VALUE, fmt::format("it was not compiled for the block {}", to_string(shape.block)));
  if (const uint32_t most = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
      shape.dynamic_shared_bytes > most)
    refuse(CUDA_ERROR_INVALID_VALUE,
           fmt::format(
               "it asks for {} bytes of dynamic shared memory, and cudaFuncAttributeMaxDynamicSharedMemorySize is {}",
               shape.dynamic_shared_bytes, most));
  if (kernel.required_cluster && kernel.required_cluster != shape.cluster)
    refuse(CUDA_ERROR_INVALID_CLUSTER_SIZE,
           fmt::format("it was compiled for the cluster {}", to_string(*kernel.required_cluster)));
  if (shape.blocks_per_cluster() > kPortableClusterBlocks &&
      attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) == 0)
    refuse(CUDA_ERROR_INVALID_CLUSTER_SIZE,
           "a cluster of over 8 blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed");
  const GpuConfig& gpu = driver.gpu().config();
  unless_valid(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, [&] { compute_occupancy(gpu, plain); });
  if (shape != plain)
    unless_valid(shape.cooperative ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE : CUDA_ERROR_INVALID_CLUSTER_SIZE,
                 [&] { compute_occupancy(gpu, shape); });
}

CUresult launch(const void* function, const CUlaunchConfig& config, void** arguments, void** extra) {
  return call([&](Driver& driver) {
    driver.submit(config.hStream, launch_of(driver, function, config, arguments, extra));
    for (const CUlaunchAttribute& attribute : attributes_of(config)) {
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
        cuEventRecord(attribute.value.programmaticEvent.event, config.hStream);
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
        cuEventRecord(attribute.value.launchCompletionEvent.event, config.hStream);
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        driver.gpu().timekeeper().leave_out(omitted::kAccessPolicies);
    }
  });
}

CUresult launch_cooperatively(const void* function, CUlaunchConfig config, void** arguments) {
  CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  config.attrs = &cooperative;
  config.numAttrs = 1;
  return launch(function, config, arguments, nullptr);
}

}  // namespace

CUlaunchConfig config_of(dim3 grid, dim3 block, size_t shared_bytes, CUstream stream) {
  return {
      grid.x, grid.y, grid.z, block.x, block.y, block.z, static_cast<unsigned>(std::min<size_t>(shared_bytes, INT_MAX)),
      stream};
}

CUlaunchConfig config_of(const cudaLaunchConfig_t* config) {
  if (config == nullptr) return {};
  CUlaunchConfig same = config_of(config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream);
  same.attrs = reinterpret_cast<CUlaunchAttribute*>(config->attrs);
  same.numAttrs = config->numAttrs;
  return same;
}

LaunchShape shape_of(const CUfunc_st& function, const CUlaunchConfig& config) {
  const KernelInfo& kernel = *function.info;
  const auto chosen = [&](CUfunction_attribute which, int otherwise) {
    return function.chosen.contains(which) ? function.chosen.at(which) : otherwise;
  };
  LaunchShape shape = {{config.gridDimX, config.gridDimY, config.gridDimZ},
                       {config.blockDimX, config.blockDimY, config.blockDimZ},
                       kernel.required_cluster,
                       false,
                       kernel.registers,
                       kernel.local_bytes,
                       kernel.static_shared_bytes,
                       config.sharedMemBytes};
  if (const int carveout = chosen(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1); carveout >= 0)
    shape.shared_carveout_percent = carveout;
  if (const uint32_t width = chosen(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 0))
    shape.cluster = {width, static_cast<uint32_t>(chosen(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1)),
                     static_cast<uint32_t>(chosen(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1))};
  for (const auto& [id, padding, value] : attributes_of(config)) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value.sharedMemCarveout <= 100)
      shape.shared_carveout_percent = value.sharedMemCarveout;
  }
  return shape;
}

Launch launch_of(Driver& driver, const void* function, const CUlaunchConfig& config, void** arguments, void** extra) {
  const CUfunc_st& kernel = driver.function(function);
  const LaunchShape shape = shape_of(kernel, config);
  check_launch(driver, kernel, shape);
  return {{kernel.module->loaded, kernel.info, shape, packed_parameters(*kernel.info, arguments, extra)},
          std::ranges::any_of(attributes_of(config), [](const CUlaunchAttribute& attribute) {
            return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                   attribute.value.programmaticStreamSerializationAllowed != 0;
          })};
}

}  // namespace warpglass::cuda

using namespace warpglass::cuda;

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return launch(function, {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream}, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return launch_cooperatively(function, {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream},
                              arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return config != nullptr ? launch(function, *config, arguments, extra) : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return noted(launch(function, config_of(grid, block, shared_bytes, stream), arguments, nullptr));
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return noted(launch_cooperatively(function, config_of(grid, block, shared_bytes, stream), arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return noted(launch(function, config_of(config), arguments, nullptr));
}
