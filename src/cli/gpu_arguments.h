#pragma once

#include "base/files.h"
#include "cli/command.h"
#include "gpu/gpu_file.h"

namespace warpglass::cli {

// --gpu, --set and --plugin.
struct GpuArguments {
  void declare(Arguments& arguments, const std::string& default_text = kDefaultGpu) {
    arguments.option("--gpu", "PRESET|FILE", gpu, "The GPU: a preset, or a YAML file (default: " + default_text + ")");
    arguments.repeated_option("--set", "KEY=VALUE", settings, "Change one parameter; `warpglass config` lists them");
    arguments.repeated_option("--plugin", "FILE", plugins,
                              "Add the policies of a .cpp file, or of what `warpglass plugin` built");
  }

  GpuConfig load(const std::string& default_gpu = kDefaultGpu) const {
    return load_gpu(gpu.value_or(default_gpu), settings, plugins);
  }

  std::vector<Path> with_gpu_file(std::vector<Path> inputs) const {
    if (gpu) inputs.emplace_back(*gpu);
    inputs.insert(inputs.end(), plugins.begin(), plugins.end());
    return inputs;
  }

  std::optional<std::string> gpu;
  std::vector<std::string> settings;
  std::vector<std::string> plugins;
};

}  // namespace warpglass::cli
