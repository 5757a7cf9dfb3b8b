#pragma once

#include <string>
#include <vector>

#include "gpu/gpu_config.h"

namespace warpglass {

inline constexpr const char* kDefaultGpu = "h100";

std::vector<std::string> preset_names();

// Loads a preset or YAML file, applies "KEY=VALUE" settings and validates. A file starts from the preset that its
// `base` key names, or else from the default GPU.
GpuConfig load_gpu(const std::string& preset_or_file, const std::vector<std::string>& settings = {});
// The same with the policies and parameters of plugins, each a built one or its source.
GpuConfig load_gpu(const std::string& preset_or_file, const std::vector<std::string>& settings,
                   const std::vector<std::string>& plugins);

// A file that load_gpu reads back, with each unit and meaning in a comment.
std::string to_yaml(const GpuConfig& gpu);

}  // namespace warpglass
