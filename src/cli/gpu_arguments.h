#pragma once

#include "base/files.h"
#include "cli/command.h"
#include "gpu/gpu_file.h"

namespace warpglass::cli {

// --gpu and --set.
struct GpuArguments {
  void declare(Arguments& arguments, const std::string& default_text = kDefaultGpu) {
    arguments.option("--gpu", "PRESET|FILE", gpu, "The GPU: a preset, or a YAML file (default: " + default_text + ")");
    arguments.repeated_option("--set", "KEY=VALUE", settings, "Change one parameter; `warpglass config` lists them");
  }

  GpuConfig load(const std::string& default_gpu = kDefaultGpu) const {
    return load_gpu(gpu.value_or(default_gpu), settings);
  }

  std::vector<Path> with_gpu_file(std::vector<Path> inputs) const {
    if (gpu) inputs.emplace_back(*gpu);
    return inputs;
  }

  std::optional<std::string> gpu;
  std::vector<std::string> settings;
};

}  // namespace warpglass::cli
