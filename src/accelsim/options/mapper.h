#pragma once

#include "accelsim/options/options.h"
#include "gpu/gpu_config.h"

namespace warpglass::accelsim {

// Sets parameters from options. A value that a parameter refuses is reported with the option that it came from.
struct Mapper {
  Options& options;
  GpuConfig& gpu;

  void set(const Option& from, std::string_view key, std::string_view text) const;
  void set(const Option& from, std::string_view key, double value) const;
  // The nearest whole number of cycles, and at least one.
  void set_cycles(const Option& from, std::string_view key, double cycles) const;

  // For the options that are one parameter under another name.
  void copy(std::string_view name, std::string_view key) const;
  void copy_cycles(std::string_view name, std::string_view key) const;
  void copy_flag(std::string_view name, std::string_view key) const;

  // Our model has no such choice: the option is honoured if it asks for what the model does anyway.
  void accept(std::string_view name, std::string_view value) const;

  double number_or(std::string_view name, double absent) const;
  bool is_on(std::string_view name) const;
};

void map_cores(const Mapper& mapper);
// After map_cores, which sets the clocks.
void map_memory(const Mapper& mapper);

}  // namespace warpglass::accelsim
