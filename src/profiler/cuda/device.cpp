#include "profiler/cuda/device.h"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <array>

#include "base/error.h"
#include "profiler/cuda/cupti_params.h"
#include "profiler/cuda/libraries.h"

namespace warpglass::profiler {
namespace {

// NVML's header is not part of every toolkit. Its functions take integers and pointers, and return 0 on success.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

double pcie_peak(void* gpu) {
  constexpr std::array kGigabitsPerLane = {2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                           16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};
  unsigned generation = 0;
  unsigned lanes = 0;
  call_nvml("nvmlDeviceGetMaxPcieLinkGeneration", gpu, &generation);
  call_nvml("nvmlDeviceGetMaxPcieLinkWidth", gpu, &lanes);
  return generation - 1 < kGigabitsPerLane.size() ? kGigabitsPerLane[generation - 1] * lanes * 1e9 / 8 : 0;
}

double nvlink_peak(void* gpu) {
  constexpr unsigned kMostLinks = 18;
  double peak = 0;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    unsigned active = 0;
    unsigned version = 0;
    if (!call_nvml("nvmlDeviceGetNvLinkState", gpu, link, &active) || active == 0) continue;
    call_nvml("nvmlDeviceGetNvLinkVersion", gpu, link, &version);
    peak += version == 1 ? 20e9 : 25e9;
  }
  return peak;
}

// NVML numbers the GPUs in its own way, so the bus address identifies ours.
void read_link_peaks(CUdevice device, DeviceFacts& facts) {
  char address[32] = {};
  if (DRIVER(cuDeviceGetPCIBusId)(address, sizeof address, device) != CUDA_SUCCESS || !call_nvml("nvmlInit_v2")) return;
  if (void* gpu = nullptr; call_nvml("nvmlDeviceGetHandleByPciBusId_v2", address, &gpu)) {
    facts.pcie_bytes_per_second = pcie_peak(gpu);
    facts.nvlink_bytes_per_second = nvlink_peak(gpu);
  }
  call_nvml("nvmlShutdown");
}

void require_sampling_support(CUdevice device) {
  auto support =
      CUPTI_PARAMS(CUpti_Profiler_DeviceSupported_Params, .cuDevice = device, .api = CUPTI_PROFILER_PM_SAMPLING);
  require(CUPTI(cuptiProfilerDeviceSupported)(&support), "ask what the GPU supports");
  const auto refuse_if = [](CUpti_Profiler_Support_Level level, const char* reason) {
    if (level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED || level == CUPTI_PROFILER_CONFIGURATION_DISABLED) {
      throw Unavailable(reason);
    }
  };
  if (support.isSupported == CUPTI_PROFILER_CONFIGURATION_SUPPORTED) return;
  refuse_if(support.architecture, "this GPU is too old; sampling needs compute capability 7.5");
  refuse_if(support.vGpu, "this virtual GPU allows no profiling; have the host's administrator enable it");
  refuse_if(support.confidentialCompute, "confidential computing hides the counters; turn it off");
  refuse_if(support.sli, "SLI hides the counters; turn it off");
  refuse_if(support.wsl, "WSL hides the counters; use native Linux");
  refuse_if(support.isSupported, "CUPTI cannot sample this GPU; use a whole data-center or desktop GPU");
}

}  // namespace

int count_gpus() {
  int count = 0;
  require(DRIVER(cuInit)(0), "start CUDA");
  require(DRIVER(cuDeviceGetCount)(&count), "count the GPUs");
  return count;
}

std::string chip_of(int device) {
  if (const int count = count_gpus(); device >= count) {
    throw InputError("there is no GPU {}; the visible ones are 0 to {}", device, count - 1);
  }
  // Never undone: that would end the work of every other user of CUPTI in the process.
  auto initialize = CUPTI_PARAMS(CUpti_Profiler_Initialize_Params);
  require(CUPTI(cuptiProfilerInitialize)(&initialize), "start CUPTI");
  auto chip = CUPTI_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = static_cast<size_t>(device));
  require(CUPTI(cuptiDeviceGetChipName)(&chip), "name the GPU's chip");
  return chip.pChipName;
}

DeviceFacts read_device_facts(int index) {
  DeviceFacts facts = {.chip = chip_of(index)};
  CUdevice device = 0;
  require(DRIVER(cuDeviceGet)(&device, index), "open the GPU");
  require_sampling_support(device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    require(DRIVER(cuDeviceGetAttribute)(&value, which, device), "describe the GPU");
    return value;
  };
  char name[256] = {};
  CUuuid uuid = {};
  require(DRIVER(cuDeviceGetName)(name, sizeof name - 1, device), "describe the GPU");
  require(DRIVER(cuDeviceGetUuid)(&uuid, device), "describe the GPU");
  facts.name = name;
  facts.uuid = uuid_text(uuid);
  facts.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  facts.dram_gigabytes_per_second = 2e-6 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                                    attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  read_link_peaks(device, facts);
  return facts;
}

}  // namespace warpglass::profiler
