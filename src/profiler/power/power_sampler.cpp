#include "profiler/power/power_sampler.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

namespace warpglass::profiler {
namespace {

// Of NVML's C interface, whose header comes with no package that the build needs.
constexpr int kNvmlSuccess = 0;
constexpr int kNvmlNoPermission = 4;
constexpr int kNvmlSmClock = 1;
constexpr int kNvmlGpuTemperature = 0;

void* nvml_symbol(const char* name) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr) throw Unavailable("NVML was not found (libnvidia-ml.so.1); it comes with NVIDIA's driver");
  void* const symbol = dlsym(library, name);
  if (symbol == nullptr) throw Unavailable(fmt::format("NVML lacks {}; update the NVIDIA driver", name));
  return symbol;
}

template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(nvml_symbol(name))(arguments...);
}

[[noreturn]] void refuse_with_nvml_status(int status, const char* action) {
  const char* const reason = reinterpret_cast<const char* (*)(int)>(nvml_symbol("nvmlErrorString"))(status);
  throw Unavailable(fmt::format("NVML cannot {}: {}{}", action, reason,
                                status == kNvmlNoPermission ? "; ask for access to /dev/nvidia*" : ""));
}

// 0 where the board does not tell.
template <class... Arguments>
unsigned nvml_reading(const char* name, Arguments... arguments) {
  unsigned value = 0;
  return nvml(name, arguments..., &value) == kNvmlSuccess ? value : 0;
}

std::string nvml_text(const char* name, void* device) {
  std::array<char, 128> text = {};
  nvml(name, device, text.data(), static_cast<unsigned>(text.size() - 1));
  return valid_utf8(text.data());
}

int read_energy(void* device, uint64_t& millijoules) {
  return nvml("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules);
}

wire::PowerBoard describe_board(void* device) {
  std::string uuid = nvml_text("nvmlDeviceGetUUID", device);
  uuid.erase(0, uuid.find('-'));
  std::erase(uuid, '-');
  wire::PowerBoard board;
  board.set_name(nvml_text("nvmlDeviceGetName", device));
  board.set_uuid(uuid);
  board.set_power_limit_mw(nvml_reading("nvmlDeviceGetEnforcedPowerLimit", device));
  return board;
}

}  // namespace

PowerSampler::PowerSampler(const PowerConfig&) {
  if (const int status = nvml("nvmlInit_v2"); status != kNvmlSuccess) refuse_with_nvml_status(status, "start");
  try {
    find_boards();
  } catch (...) {
    nvml("nvmlShutdown");
    throw;
  }
}

PowerSampler::~PowerSampler() { nvml("nvmlShutdown"); }

void PowerSampler::find_boards() {
  const unsigned count = nvml_reading("nvmlDeviceGetCount_v2");
  if (count == 0) throw Unavailable("NVML finds no GPU");
  int status = kNvmlSuccess;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    uint64_t millijoules = 0;
    status = nvml("nvmlDeviceGetHandleByIndex_v2", index, &device);
    if (status == kNvmlSuccess) status = read_energy(device, millijoules);
    if (status != kNvmlSuccess) continue;
    devices_.push_back(device);
    boards_.push_back(describe_board(device));
  }
  if (devices_.empty()) refuse_with_nvml_status(status, "read the energy");
}

void PowerSampler::sample(wire::PowerMetricsTrace& trace, wire::PowerMetricsTrace& header) {
  if (header.boards().empty()) header.mutable_boards()->Assign(boards_.begin(), boards_.end());
  for (uint32_t board = 0; board < devices_.size(); ++board) {
    void* const device = devices_[board];
    uint64_t millijoules = 0;
    if (read_energy(device, millijoules) != kNvmlSuccess) continue;
    wire::PowerSample& sample = *trace.add_samples();
    sample.set_timestamp_ns(steady_now());
    sample.set_board(board);
    sample.set_energy_mj(millijoules);
    sample.set_power_mw(nvml_reading("nvmlDeviceGetPowerUsage", device));
    sample.set_sm_clock_mhz(nvml_reading("nvmlDeviceGetClockInfo", device, kNvmlSmClock));
    sample.set_temperature_c(nvml_reading("nvmlDeviceGetTemperature", device, kNvmlGpuTemperature));
  }
}

}  // namespace warpglass::profiler
