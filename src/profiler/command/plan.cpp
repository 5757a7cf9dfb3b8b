#include "profiler/command/plan.h"

#include <algorithm>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "profiler/gpu/backend.h"
#include "profiler/gpu/metric_sets.h"
#include "profiler/host/proc_files.h"
#include "profiler/support/clock.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {
namespace {

uint64_t number_variable(const char* name, uint64_t fallback, int64_t least = 1, int64_t most = INT64_MAX) {
  const std::string text = environment_value(name);
  if (text.empty()) return fallback;
  const std::optional<int64_t> value = parse_integer(trim(text));
  if (!value || *value < least || *value > most) {
    throw InputError("{} is '{}', but must be a whole number from {} to {}", name, printable(text), least, most);
  }
  return *value;
}

std::vector<std::string> items_of(std::string list) {
  std::replace_if(
      list.begin(), list.end(), [](char c) { return c == ' ' || c == ';' || c == '\n'; }, ',');
  std::vector<std::string> items;
  for (const std::string_view item : split(list, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

wire::ProfilerSuiteConfig default_config() {
  wire::ProfilerSuiteConfig config = parse_config(R"(
      gpu { enabled: true flush_interval_ms: 1000 }
      system { enabled: true flush_interval_ms: 1000 }
      disk { enabled: true flush_interval_ms: 1000 }
      power { enabled: true flush_interval_ms: 1000 }
      events { enabled: true flush_interval_ms: 1000 })",
                                                  "the default configuration");
  for (const std::string& disk : list_disks()) config.mutable_disk()->add_devices(disk);
  try {
    for (int device = 0; device < count_gpus(); ++device) config.mutable_gpu()->add_device_indices(device);
  } catch (const Unavailable&) {
    // The GPU probe will meet the same, and say so.
  }
  return config;
}

void plan_gpu(wire::GPUProfilerConfig& gpu, const ProfileOptions& options) {
  if (gpu.output_file().empty()) gpu.set_output_file("gpu_metrics.pb");
  if (const auto metrics = chosen_metrics(options); !metrics.empty()) {
    gpu.set_enabled(true);
    gpu.mutable_metrics()->Assign(metrics.begin(), metrics.end());
  }
  if (const auto devices = chosen_devices(options); !devices.empty()) {
    gpu.mutable_device_indices()->Assign(devices.begin(), devices.end());
  }
  const uint64_t interval =
      options.interval_ns != 0 ? options.interval_ns : number_variable("PM_SAMPLING_INTERVAL_SYSCLK", 0, 1000, kSecond);
  if (interval != 0) gpu.set_sampling_frequency_hz(kSecond / interval);
  gpu.set_max_samples(number_variable("PM_SAMPLING_MAX_SAMPLES", gpu.max_samples()));
  gpu.set_hw_buffer_size(number_variable("PM_SAMPLING_HW_BUFFER_BYTES", gpu.hw_buffer_size()));
}

template <class Probe>
void plan_host_probe(Probe& probe, const char* file, const ProfileOptions& options) {
  if (probe.output_file().empty()) probe.set_output_file(file);
  if (std::ranges::none_of(probe.processes(), [](const wire::TrackedProcess& process) { return process.pid() == 0; }))
    probe.add_processes()->set_alias(valid_utf8(Path(options.command[0]).filename()));
}

}  // namespace

std::vector<std::string> chosen_metrics(const ProfileOptions& options) {
  std::vector<std::string> metrics =
      items_of(options.metrics.empty() ? environment_value("INJECTION_METRICS") : options.metrics);
  if (metrics.empty() && (!options.groups.empty() || (options.csv && options.config.empty()))) metrics = base_metrics();
  for (const std::string& group : options.groups) {
    for (const std::string& metric : group_metrics(group)) {
      if (std::find(metrics.begin(), metrics.end(), metric) == metrics.end()) metrics.push_back(metric);
    }
  }
  return metrics;
}

std::vector<int> chosen_devices(const ProfileOptions& options) {
  std::vector<int> devices;
  for (const std::string& item : items_of(options.devices)) {
    const std::optional<int64_t> device = parse_integer(item);
    if (!device || *device < 0 || *device > 4095)
      throw InputError("--devices: '{}' is no GPU's number", printable(item));
    devices.push_back(*device);
  }
  return devices;
}

wire::ProfilerSuiteConfig plan_profile(const ProfileOptions& options) {
  wire::ProfilerSuiteConfig config = options.config.empty() ? default_config() : read_config(options.config);
  config.set_output_dir(options.folder);
  if (!config.has_process_discovery()) config.mutable_process_discovery()->set_enabled(true);
  plan_gpu(*config.mutable_gpu(), options);
  if (!config.gpu().enabled() && !config.system().enabled() && !config.disk().enabled() && !config.events().enabled() &&
      !config.power().enabled()) {
    throw InputError("{} enables no probe; add one, as in `system {{ enabled: true }}`", options.config);
  }
  plan_host_probe(*config.mutable_system(), "system_metrics.pb", options);
  plan_host_probe(*config.mutable_disk(), "disk_metrics.pb", options);
  return config;
}

CsvOptions plan_csv() {
  const std::string truncate = environment_value("PM_SAMPLING_CSV_TRUNCATE");
  return {number_variable("INJECTION_KERNEL_COUNT", CsvOptions().launches_per_file, 1, INT32_MAX),
          environment_value("PM_SAMPLING_CSV_PATH"), !truncate.empty() && truncate != "0"};
}

}  // namespace warpglass::profiler
