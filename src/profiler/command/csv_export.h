#pragma once

#include "profiler/command/launch_log.h"

namespace warpglass::profiler {

struct CsvOptions {
  uint64_t launches_per_file = 20;
  Path log_path;  // empty for none
  bool truncate_log = false;
};

// Writes one device's samples and launches into `folder` in the layout of Accel-Sim's counter sampler.
void export_csv(const Path& gpu_file, const LaunchLog& log, const Path& folder, const CsvOptions& options);

}  // namespace warpglass::profiler
