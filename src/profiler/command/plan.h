#pragma once

#include "profiler/command/csv_export.h"
#include "profiler/command/options.h"
#include "profiler/config.h"

// What `warpglass profile` will do. Flags outrank environment variables, and those the configuration file.
namespace warpglass::profiler {

// Empty if neither flags nor variables choose any.
std::vector<std::string> chosen_metrics(const ProfileOptions& options);
std::vector<int> chosen_devices(const ProfileOptions& options);

// Process 0 stands for the command.
wire::ProfilerSuiteConfig plan_profile(const ProfileOptions& options);

CsvOptions plan_csv();

}  // namespace warpglass::profiler
