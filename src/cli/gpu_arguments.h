#pragma once

#include "cli/command.h"
#include "gpu/gpu_file.h"

namespace warpglass::cli {

// --gpu and --set.
struct GpuArguments {
  void declare(Arguments& arguments) {
    arguments.option("--gpu", "PRESET|FILE", gpu, "The GPU: a preset, or a YAML file (default: h100)");
    arguments.repeated_option("--set", "KEY=VALUE", settings, "Change one parameter; `warpglass config` lists them");
  }

  GpuConfig load() const { return load_gpu(gpu, settings); }

  std::string gpu = kDefaultGpu;
  std::vector<std::string> settings;
};

}  // namespace warpglass::cli
