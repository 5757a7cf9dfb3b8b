#include "gpu/gpu_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "base/embedded_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "gpu/policy_catalogue.h"
#include "gpu/yaml_document.h"

namespace warpglass {

std::span<const EmbeddedFile> preset_files();

namespace {

std::string preset_name_of(const EmbeddedFile& file) { return Path(file.name).stem(); }

const EmbeddedFile* find_preset(std::string name) {
  std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const EmbeddedFile& file : preset_files()) {
    if (preset_name_of(file) == name) return &file;
  }
  return nullptr;
}

std::string text_of(const YAML::Node& value) {
  if (!value.IsSequence()) return value.Scalar();
  std::vector<std::string> items;
  for (const YAML::Node& item : value) items.push_back(item.Scalar());
  return fmt::format("[{}]", fmt::join(items, ","));
}

bool has_parameters_below(const GpuConfig& gpu, const std::string& key) {
  return std::ranges::any_of(gpu.parameters(),
                             [&](const Parameter* parameter) { return parameter->key().starts_with(key + '.'); });
}

// Takes both `l2: {size: 25}` and `l2.size: 25`, and a policy's `l2: {srrip: {bits: 3}}`.
void apply_map(const YAML::Node& map, const std::string& prefix, const std::string& source, std::set<std::string>& seen,
               GpuConfig& gpu) {
  for (const auto& entry : map) {
    const std::string key = prefix + entry.first.Scalar();
    if (key == "base" || key == "format") continue;
    if (entry.second.IsMap() && (prefix.empty() || has_parameters_below(gpu, key))) {
      apply_map(entry.second, key + '.', source, seen, gpu);
      continue;
    }
    try {
      if (!seen.insert(key).second) throw InputError("{} is set twice", key);
      gpu.at(key).set(text_of(entry.second));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", source, entry.first.Mark().line + 1, error.what());
    }
  }
}

// Another slice brings its own link to the other partition, and more SMs need more GPCs. Spreading the old links and
// ports thinner would make a larger chip slower.
void follow_sizes(const GpuConfig& before, const std::set<std::string>& given, GpuConfig& gpu) {
  if (gpu.l2.slices != before.l2.slices && !given.contains(gpu.l2.far_bandwidth.key())) {
    const double bandwidth = before.l2.far_bandwidth * gpu.l2.slices / before.l2.slices;
    gpu.l2.far_bandwidth.set(fmt::to_string(std::clamp(bandwidth, 1.0, 1e6)));
  }
  if (given.contains(gpu.chip.gpcs.key()) || !(*gpu.chip.gpc_sms).empty()) return;
  const int largest_gpc = round_up(divide_up(*before.chip.sms, *before.chip.gpcs), 2);
  const int needed = divide_up(*gpu.chip.sms, largest_gpc);
  if (needed > gpu.chip.gpcs) gpu.chip.gpcs.set(std::to_string(std::min(round_up(needed, *gpu.l2.partitions), 256)));
}

// Every GPU starts from it, and parsing it takes longer than a small launch.
const GpuConfig& default_gpu() {
  static const GpuConfig parsed = [] {
    GpuConfig gpu;
    std::set<std::string> seen;
    apply_map(YAML::Load(std::string(find_preset(kDefaultGpu)->content)), "", kDefaultGpu, seen, gpu);
    return gpu;
  }();
  return parsed;
}

// `gpu` has the default's values.
void apply_yaml(const std::string& text, const std::string& source, GpuConfig& gpu) {
  const YAML::Node root = only_document(text, source);
  if (!root.IsMap())
    throw InputError("{} holds no 'key: value' lines; `warpglass config --yaml` prints an example", source);
  if (root["format"] && root["format"].Scalar() != "1") {
    throw InputError("{}: this version cannot read GPU file format {}", source, root["format"].Scalar());
  }
  const std::string base = root["base"] ? root["base"].Scalar() : kDefaultGpu;
  const EmbeddedFile* const preset = find_preset(base);
  if (preset == nullptr)
    throw InputError("{}: the base '{}' is not a preset ({})", source, base, fmt::join(preset_names(), ", "));
  if (preset != find_preset(kDefaultGpu)) apply_yaml(std::string(preset->content), base, gpu);
  std::set<std::string> seen;
  const GpuConfig before = gpu;
  apply_map(root, "", source, seen, gpu);
  follow_sizes(before, seen, gpu);
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : preset_files()) names.push_back(preset_name_of(file));
  return names;
}

GpuConfig load_gpu(const std::string& preset_or_file, const std::vector<std::string>& settings) {
  return load_gpu(preset_or_file, settings, {});
}

GpuConfig load_gpu(const std::string& preset_or_file, const std::vector<std::string>& settings,
                   const std::vector<std::string>& plugins) {
  GpuConfig gpu = default_gpu();
  catalogue_policies(gpu, plugins);
  if (const EmbeddedFile* const preset = find_preset(preset_or_file)) {
    if (preset != find_preset(kDefaultGpu)) apply_yaml(std::string(preset->content), preset_or_file, gpu);
  } else if (std::filesystem::exists(preset_or_file)) {
    const std::string text = read_text_file(preset_or_file);
    try {
      apply_yaml(text, preset_or_file, gpu);
    } catch (const InputError&) {
      reject_slips(text, preset_or_file);
      throw;
    }
  } else {
    throw InputError("the GPU '{}' is neither a file nor a preset ({}){}", preset_or_file,
                     fmt::join(preset_names(), ", "), suggestion(preset_or_file, preset_names()));
  }
  const GpuConfig before = gpu;
  std::set<std::string> given;
  for (const std::string_view setting : settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos) throw InputError("--set takes KEY=VALUE, not '{}'", setting);
    Parameter& parameter = gpu.at(trim(setting.substr(0, equals)));
    parameter.set(trim(setting.substr(equals + 1)));
    given.insert(parameter.key());
  }
  follow_sizes(before, given, gpu);
  gpu.validate();
  return gpu;
}

std::string to_yaml(const GpuConfig& gpu) {
  std::string yaml = "format: 1\n";
  std::string group;
  for (const Parameter* parameter : gpu.parameters()) {
    const std::string key = parameter->key();
    const size_t dot = key.find('.');
    if (key.substr(0, dot) != group) yaml += (group = key.substr(0, dot)) + ":\n";
    const bool is_text = dynamic_cast<const Param<std::string>*>(parameter) != nullptr;
    const std::string value = is_text ? YAML::Dump(YAML::Node(parameter->text())) : parameter->text();
    yaml += fmt::format("  {:<32} # {}{}{}\n", key.substr(dot + 1) + ": " + value, parameter->unit(),
                        *parameter->unit() != 0 ? ": " : "", parameter->meaning());
  }
  return yaml;
}

}  // namespace warpglass
