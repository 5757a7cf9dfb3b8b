#include "profiler/session.h"

#include <set>

#include "profiler/support/clock.h"
#include "profiler/support/messages.h"
#include "profiler/support/settings.h"

namespace warpglass::profiler {
namespace {

std::string iso8601(uint64_t wall_ns) {
  const time_t seconds = wall_ns / kSecond;
  std::tm parts = {};
  char text[32];
  std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
  return fmt::format("{}.{:09}Z", text, wall_ns % kSecond);
}

void require_distinct_files(const wire::ProfilerSuiteConfig& config) {
  std::set<Path> files;
  for (const Path& file : output_files(config)) {
    if (!files.insert(file.lexically_normal()).second) {
      throw InputError("two parts of the configuration write {}; give each its own output_file", file.string());
    }
  }
}

}  // namespace

void Session::load(wire::ProfilerSuiteConfig config) {
  require_stopped(running_);
  require_distinct_files(config);
  if (!config.output_dir().empty()) create_folder(config.output_dir());
  config_ = std::move(config);
  loaded_ = true;
  configured_ = false;
}

void Session::give_up_on(Gpu& gpu, const std::exception& error) {
  gpu.usable = false;
  if (std::exchange(last_warning_, error.what()) != error.what())
    warn("profiling without GPU counters: " + last_warning_);
}

void Session::configure() {
  require_stopped(running_);
  if (!loaded_) throw InputError("the profiler has no configuration; load one first");
  configured_ = false;
  for (Gpu& gpu : gpus_) gpu = {};
  const auto devices = config_.gpu().enabled() ? gpu_configs(config_) : std::vector<cupti_profiler::ProfilerConfig>();
  for (size_t index = 0; index < devices.size(); ++index) {
    Gpu& gpu = index < gpus_.size() ? gpus_[index] : gpus_.emplace_back();
    gpu.config = devices[index];
    try {
      gpu.probe.Configure(gpu.config);
      gpu.usable = true;
    } catch (const Unavailable& error) {
      give_up_on(gpu, error);
    }
  }
  if (config_.system().enabled()) system.Configure(system_config(config_));
  if (config_.disk().enabled()) disk.Configure(disk_config(config_));
  if (config_.events().enabled()) events.Configure(events_config(config_));
  if (config_.power().enabled()) power_.configure(power_config(config_));
  configured_ = true;
}

void Session::start_gpus(bool paused) {
  for (Gpu& gpu : gpus_) {
    try {
      GpuProbe& probe = cupti_profiler::GpuProfilerInternals::of(gpu.probe);
      if (gpu.usable) paused ? probe.start_paused() : probe.start();
    } catch (const Unavailable& error) {
      give_up_on(gpu, error);
    }
  }
}

void Session::start_power() {
  samples_power_ = false;
  if (!config_.power().enabled()) return;
  try {
    power_.start();
    samples_power_ = true;
  } catch (const Unavailable& error) {
    warn(std::string("profiling without power: ") + error.what());
  }
}

void Session::start() {
  if (running_) return;
  start_before_program(false, "");
  follow(0);
}

void Session::start_before_program(bool gpus_paused, const std::string& launches_folder) {
  require_configured(configured_);
  const uint64_t now = wall_now();
  manifest_.set_format_version(1);
  manifest_.set_hostname(host_name());
  manifest_.set_wall_clock_epoch_ns(now);
  manifest_.set_start_iso8601(iso8601(now));
  manifest_.set_launches_folder(launches_folder);
  running_ = true;
  try {
    start_gpus(gpus_paused);
    start_power();
    write_manifest();
    if (config_.events().enabled()) events.Start();
  } catch (...) {
    stop();
    throw;
  }
}

void Session::follow(uint32_t pid) {
  const auto start_probe = [&](auto& probe, auto config) {
    for (cupti_profiler::TrackedProcess& process : config.Processes) process.pid = process.pid == 0 ? pid : process.pid;
    if (pid != 0) probe.Configure(config);
    probe.Start();
  };
  try {
    if (config_.system().enabled()) start_probe(system, system_config(config_));
    if (config_.disk().enabled()) start_probe(disk, disk_config(config_));
  } catch (...) {
    stop();
    throw;
  }
}

void Session::stop() {
  system.SignalStop();
  disk.SignalStop();
  events.SignalStop();
  power_.signal_stop();
  for (Gpu& gpu : gpus_) gpu.probe.Stop();
  system.Stop();
  disk.Stop();
  events.Stop();
  power_.stop();
  running_ = false;
}

std::vector<cupti_profiler::ProfilerConfig> Session::sampled_gpus() const {
  std::vector<cupti_profiler::ProfilerConfig> configs;
  for (const Gpu& gpu : gpus_) {
    if (gpu.usable) configs.push_back(gpu.config);
  }
  return configs;
}

std::vector<GpuProbe*> Session::gpu_probes() {
  std::vector<GpuProbe*> probes;
  for (Gpu& gpu : gpus_) {
    if (gpu.usable) probes.push_back(&cupti_profiler::GpuProfilerInternals::of(gpu.probe));
  }
  return probes;
}

// At the start, so that a crash leaves files that can be found.
void Session::write_manifest() {
  manifest_.clear_probes();
  const auto list = [&](bool enabled, wire::ProbeKind kind, const std::string& file, uint64_t frequency) {
    if (!enabled) return;
    wire::ActiveProbe& probe = *manifest_.add_probes();
    probe.set_kind(kind);
    probe.set_output_file(valid_utf8(file));
    probe.set_sampling_frequency_hz(frequency);
  };
  for (const auto& gpu : sampled_gpus()) list(true, wire::PROBE_KIND_GPU, gpu.outputFile, gpu.samplingFrequencyHz);
  const auto system_part = system_config(config_);
  const auto disk_part = disk_config(config_);
  list(config_.system().enabled(), wire::PROBE_KIND_SYSTEM, system_part.outputFile, system_part.samplingFrequencyHz);
  list(config_.disk().enabled(), wire::PROBE_KIND_DISK, disk_part.outputFile, disk_part.samplingFrequencyHz);
  list(config_.events().enabled(), wire::PROBE_KIND_EVENTS, events_config(config_).outputFile, 0);
  const PowerConfig power_part = power_config(config_);
  list(samples_power_, wire::PROBE_KIND_POWER, power_part.outputFile, power_part.samplingFrequencyHz);
  write_file(manifest_path(config_), manifest_.SerializeAsString());
}

}  // namespace warpglass::profiler
