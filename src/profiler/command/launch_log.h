#pragma once

#include <vector>

#include "base/files.h"

// The launches of one process are a text file of tab-separated lines (see docs/profile-files.md):
//   #launches  1
//   #kernel    NUMBER  GPU-UUID  GRID  BLOCK  NAME
//   START  END  KERNEL-NUMBER  STREAM  GRAPH  CALL
//   #dropped   RECORDS
namespace warpglass::profiler {

inline constexpr const char* kLaunchesVariable = "WARPGLASS_LAUNCHES_FOLDER";
inline constexpr const char* kLaunchLogHeader = "#launches\t1";
inline constexpr std::string_view kDroppedRecordsMark = "#dropped";

struct LoggedKernel {
  std::string device_uuid;
  std::string name;
};

struct LoggedLaunch {
  uint64_t start = 0;
  uint64_t end = 0;
  size_t kernel = 0;
  uint64_t graph = 0;  // 0 outside a graph
  uint64_t call = 0;   // shared by the kernels of one replay
};

struct LaunchLog {
  std::vector<LoggedKernel> kernels;
  std::vector<LoggedLaunch> launches;  // by start
};

std::vector<Path> launch_log_files(const Path& folder);

// All processes together. A line that was cut short is ignored.
LaunchLog read_launch_logs(const Path& folder);

// The records that CUPTI had no room for, in all processes.
uint64_t count_dropped_records(const Path& folder);

}  // namespace warpglass::profiler
