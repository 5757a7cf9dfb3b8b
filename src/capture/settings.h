#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/recording.h"

namespace warpglass {

struct NumberRange {
  uint64_t first = 1;
  uint64_t last = UINT64_MAX;

  bool holds(uint64_t number) const { return first <= number && number <= last; }
};

// "7", "3-9", "12-", or several with commas between. Numbers start at 1. Errors start with `source`.
std::vector<NumberRange> parse_number_ranges(std::string_view text, std::string_view source);

// "500M", "2GiB", "1.5G" or a count of bytes.
uint64_t parse_byte_size(std::string_view text, std::string_view source);

// What the injected library is asked to do. A launch must pass every filter that is set.
struct CaptureSettings {
  std::string folder;
  bool dumps_graphs = false;  // instead of saving launches
  bool prints_summary = true;

  std::string launches;  // number ranges
  std::string calls;     // likewise
  std::vector<std::string> kernels;
  std::vector<std::string> layers;
  std::vector<std::string> nvtx_ranges;
  bool profiler_range = false;
  std::string tracer_filter;      // in the syntax of DYNAMIC_KERNEL_RANGE
  std::optional<bool> starts_on;  // the switch's first state, if the user chose one

  uint64_t most_launches = UINT64_MAX;
  uint64_t most_bytes = uint64_t{16} << 30;
  bool stops = false;  // end the program once no more launches are wanted
  RecordingLimits limits;
  bool names_operators = false;  // ask PyTorch for the operator and module of each launch
  bool is_lean = false;          // save only what decides the timing
  std::string launch_filter;     // the value of --kernels, which has taken the place of `launches` and `kernels`
};

// Carries settings from the command to the library.
inline constexpr const char* kSettingsVariable = "WARPGLASS_CAPTURE";
std::string encode_settings(const CaptureSettings& settings);

// From kSettingsVariable, or else from the variables of Accel-Sim's tracer.
CaptureSettings settings_from_environment();
CaptureSettings settings_from_tracer_variables();

}  // namespace warpglass
