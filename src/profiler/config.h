#pragma once

#include <cupti_profiler/profiler_suite.h>
#include <profiler_wire.pb.h>

#include "base/files.h"
#include "profiler/power/power_sampler.h"

namespace warpglass::profiler {

// Protobuf's text form. Errors start with `source`, and give the line if `with_lines`.
wire::ProfilerSuiteConfig parse_config(const std::string& text, const std::string& source, bool with_lines = true);
wire::ProfilerSuiteConfig read_config(const Path& path);

// Each probe's part, with the output folder in front of its file.
std::vector<cupti_profiler::ProfilerConfig> gpu_configs(const wire::ProfilerSuiteConfig& suite);  // one a device
cupti_profiler::SystemProfilerConfig system_config(const wire::ProfilerSuiteConfig& suite);
cupti_profiler::DiskProfilerConfig disk_config(const wire::ProfilerSuiteConfig& suite);
cupti_profiler::EventProfilerConfig events_config(const wire::ProfilerSuiteConfig& suite);
PowerConfig power_config(const wire::ProfilerSuiteConfig& suite);
Path manifest_path(const wire::ProfilerSuiteConfig& suite);

// The manifest, then the file of each enabled probe.
std::vector<Path> output_files(const wire::ProfilerSuiteConfig& suite);

// "a/b.csv" for device 1 is "a/b_dev1.csv".
Path with_device(const Path& path, int device);

}  // namespace warpglass::profiler
