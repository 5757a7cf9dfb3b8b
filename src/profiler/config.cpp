#include "profiler/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::profiler {
namespace {

struct FirstError : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at, int, absl::string_view text) override {
#else
  void AddError(int at, int, const std::string& text) override {
#endif
    if (!message.empty()) return;
    line = at + 1;
    message = text;
  }

  int line = 0;
  std::string message;
};

// Adds the valid keys to protobuf's complaint about an unknown one, which quotes the message type and then the key.
std::string explain_config_error(const std::string& complaint) {
  const std::vector<std::string_view> parts = split(complaint, '"');
  if (parts.size() < 4 || parts[2] != "has no field named") return complaint;
  const auto* const type =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(std::string(parts[1]));
  if (type == nullptr) return complaint;
  std::vector<std::string> keys(type->field_count());
  for (int index = 0; index < type->field_count(); ++index) keys[index] = type->field(index)->name();
  return fmt::format("unknown key '{}' in {} (its keys are {}){}", parts[3], std::string(type->name()),
                     fmt::join(keys, ", "), suggestion(parts[3], keys));
}

std::string in_output_folder(const wire::ProfilerSuiteConfig& suite, const std::string& file) {
  if (file.empty() || suite.output_dir().empty()) return file;
  const Path path = Path(suite.output_dir()) / file;
  const auto plain = [](const Path& given) { return std::filesystem::absolute(given).lexically_normal(); };
  if (*plain(path).lexically_relative(plain(suite.output_dir())).begin() == "..")
    throw InputError("the configuration names the file '{}', which is outside the output folder {}", printable(file),
                     suite.output_dir());
  return path;
}

template <class Config, class Message>
Config host_config(const wire::ProfilerSuiteConfig& suite, const Message& probe) {
  Config config;
  if (probe.sampling_frequency_hz() != 0) config.samplingFrequencyHz = probe.sampling_frequency_hz();
  for (const auto& process : probe.processes()) config.Processes.push_back({process.pid(), process.alias()});
  config.flushIntervalMs = probe.flush_interval_ms();
  config.outputFile = in_output_folder(suite, probe.output_file());
  const auto& discovery = suite.process_discovery();
  config.discovery = {discovery.enabled(), discovery.direct_children_only(), discovery.scan_interval_ms()};
  return config;
}

}  // namespace

wire::ProfilerSuiteConfig parse_config(const std::string& text, const std::string& source, bool with_lines) {
  wire::ProfilerSuiteConfig config;
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (parser.ParseFromString(text, &config)) return config;
  throw InputError("{}{}: {}", source, with_lines ? fmt::format(":{}", error.line) : "",
                   printable(explain_config_error(error.message)));
}

wire::ProfilerSuiteConfig read_config(const Path& path) { return parse_config(read_text_file(path), path); }

Path with_device(const Path& path, int device) {
  return path.parent_path() / fmt::format("{}_dev{}{}", path.stem().string(), device, path.extension().string());
}

std::vector<cupti_profiler::ProfilerConfig> gpu_configs(const wire::ProfilerSuiteConfig& suite) {
  const wire::GPUProfilerConfig& gpu = suite.gpu();
  std::set<int> devices(gpu.device_indices().begin(), gpu.device_indices().end());
  if (devices.empty()) devices.insert(gpu.device_index());
  std::vector<cupti_profiler::ProfilerConfig> configs;
  for (const int device : devices) {
    std::string file = in_output_folder(suite, gpu.output_file());
    if (!file.empty() && !configs.empty()) file = with_device(file, device);
    configs.push_back({.deviceIndex = device,
                       .hwBufferSize = gpu.hw_buffer_size(),
                       .maxSamples = gpu.max_samples(),
                       .metrics = {gpu.metrics().begin(), gpu.metrics().end()},
                       .flushIntervalMs = gpu.flush_interval_ms(),
                       .outputFile = file,
                       .decodeIntervalMs = gpu.decode_interval_ms()});
    if (gpu.sampling_frequency_hz() != 0) configs.back().samplingFrequencyHz = gpu.sampling_frequency_hz();
  }
  return configs;
}

cupti_profiler::SystemProfilerConfig system_config(const wire::ProfilerSuiteConfig& suite) {
  return host_config<cupti_profiler::SystemProfilerConfig>(suite, suite.system());
}

cupti_profiler::DiskProfilerConfig disk_config(const wire::ProfilerSuiteConfig& suite) {
  auto config = host_config<cupti_profiler::DiskProfilerConfig>(suite, suite.disk());
  config.devices.assign(suite.disk().devices().begin(), suite.disk().devices().end());
  return config;
}

cupti_profiler::EventProfilerConfig events_config(const wire::ProfilerSuiteConfig& suite) {
  const std::string& file = suite.events().output_file();
  return {suite.events().flush_interval_ms(), in_output_folder(suite, file.empty() ? "events.pb" : file)};
}

PowerConfig power_config(const wire::ProfilerSuiteConfig& suite) {
  const wire::PowerProfilerConfig& power = suite.power();
  return {power.sampling_frequency_hz() != 0 ? power.sampling_frequency_hz() : PowerConfig().samplingFrequencyHz,
          power.flush_interval_ms(),
          in_output_folder(suite, power.output_file().empty() ? "power_metrics.pb" : power.output_file())};
}

Path manifest_path(const wire::ProfilerSuiteConfig& suite) {
  const std::string& file = suite.session_metadata_file();
  return in_output_folder(suite, file.empty() ? "session_metadata.pb" : file);
}

std::vector<Path> output_files(const wire::ProfilerSuiteConfig& suite) {
  std::vector<Path> files = {manifest_path(suite)};
  const auto add = [&](bool enabled, const Path& file) {
    if (enabled && !file.empty()) files.push_back(file);
  };
  for (const auto& gpu : gpu_configs(suite)) add(suite.gpu().enabled(), gpu.outputFile);
  add(suite.system().enabled(), system_config(suite).outputFile);
  add(suite.disk().enabled(), disk_config(suite).outputFile);
  add(suite.events().enabled(), events_config(suite).outputFile);
  add(suite.power().enabled(), power_config(suite).outputFile);
  return files;
}

}  // namespace warpglass::profiler
