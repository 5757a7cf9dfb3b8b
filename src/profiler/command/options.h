#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpglass::profiler {

// What `warpglass profile` was asked. Zero or empty means not given.
struct ProfileOptions {
  std::string folder;
  std::string config;
  std::vector<std::string> groups;
  std::string metrics;
  std::string devices;
  int64_t interval_ns = 0;
  bool csv = false;
  bool no_launches = false;
  bool list_metrics = false;
  std::string chip;
  std::vector<std::string> command;
};

// In libcupti_profiler.so, which the executable loads only for this. Returns the command's exit status.
extern "C" __attribute__((visibility("default"))) int warpglass_profile(const ProfileOptions& options);

}  // namespace warpglass::profiler
