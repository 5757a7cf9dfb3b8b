// What the profiler reads in C++: its configuration, launch logs and frames. fuzz_plot.py has the readers in Python.
#include "fuzz_target.h"
#include "profiler/command/csv_export.h"
#include "profiler/config.h"
#include "profiler/support/frame_file.h"

namespace warpglass::fuzz {
namespace {

void read_profile(std::string_view input) {
  const auto config = profiler::parse_config(std::string(take_file(input)), "the configuration");
  profiler::gpu_configs(config);
  profiler::system_config(config);
  profiler::disk_config(config);
  profiler::events_config(config);
  scratch_file("1-0.launches", take_file(input));
  const TemporaryFolder output;
  profiler::export_csv(scratch_file("gpu.pb", input), profiler::read_launch_logs(scratch_folder()), output.path(),
                       {.launches_per_file = 1, .log_path = output.path() / "log.csv"});
}

Seeds profile_seeds() {
  const Path frames = scratch_folder() / "seed.pb";
  profiler::FrameFile file(frames);
  for (uint64_t start = 100; start < 400; start += 100) {
    wire::GpuMetricsTrace trace;
    trace.set_device_uuid("abc");
    trace.add_metric_names("sm__cycles_active.avg");
    auto* const sample = trace.add_samples();
    sample->set_start_timestamp_ns(start);
    sample->set_end_timestamp_ns(start + 100);
    sample->add_values(0.5);
    file.append(trace);
  }
  const std::string launches =
      "#launches\t1\n#kernel\t0\tabc\t1,1,1\t32,1,1\tk\n110\t190\t0\t7\t0\t1\n210\t390\t0\t7\t3\t2\n";
  return {join_files({"", launches, read_file(frames)}), read_file("examples/configs/example.pbtxt")};
}

const Registration kProfile("profile", {read_profile, profile_seeds});

}  // namespace
}  // namespace warpglass::fuzz
