#pragma once

#include <string>
#include <string_view>

#include "base/launch_header.h"

namespace warpglass::accelsim {

// The "-key = value" lines that open every form of kernel file.
struct KernelHeader {
  std::string text;  // as in the file, so that a conversion keeps what we don't know
  std::string name;
  LaunchShape shape = {.grid = {0, 0, 0}, .block = {0, 0, 0}};  // without the cluster, which only the blocks tell
  uint32_t architecture = 0;
  uint64_t stream = 0;
  Address shared_base = 0;
  Address local_base = 0;
  double version = 0;
  bool has_line_numbers = false;

  // Takes a blank, comment or "-key = value" line; returns false for any other. Throws LineError.
  bool add_line(std::string_view line);
  // Throws InputError unless the lines described a launch.
  void validate(const std::string& source) const;

  bool records_name_their_warp() const { return version < 3; }
  LaunchHeader to_launch_header() const;
};

// The header of a version 6 file.
KernelHeader make_kernel_header(const LaunchHeader& launch, uint64_t kernel_id);

}  // namespace warpglass::accelsim
