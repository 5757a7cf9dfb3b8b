// What Accel-Sim's options mean to us. docs/accel-sim.md has the table.
#pragma once

#include "accelsim/options/options.h"
#include "gpu/gpu_config.h"

namespace warpglass::accelsim {

// Starts from the preset of the configured generation, so a parameter that no option sets has that GPU's value.
GpuConfig gpu_from_options(Options& options);

// The options that are not modelled, then each unknown one with the nearest name. Every line starts with `prefix`.
std::string describe_not_honoured(const Options& options, std::string_view prefix);

}  // namespace warpglass::accelsim
