#include "base/error.h"
#include "base/thread_pool.h"
#include "capture/launcher.h"
#include "capture/run_folder.h"
#include "capture/selection.h"
#include "capture/summary.h"
#include "cli/command.h"
#include "launch/nvdisasm.h"

namespace warpglass::cli {
namespace {

class CaptureCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("COMMAND", command_, "The program and its arguments, after --; or -B SUITES in its place");
    arguments.option("-o,--output", "FOLDER", folder_, "Where the capture goes", true);
    arguments.flag("--replace", replace_, "Remove an earlier capture from the folder");
    arguments.flag("--lean", chosen_.is_lean, "Save only what decides the timing; for whole models");
    arguments.launch_filter(chosen_.launch_filter);
    arguments.option("--launches", "RANGES", chosen_.launches, "");
    arguments.repeated_option("--kernel", "TEXT", chosen_.kernels, "");
    arguments.repeated_option("--layer", "NAME", chosen_.layers, "A PyTorch module, as named_modules() calls it");
    arguments.repeated_option("--nvtx", "NAME", chosen_.nvtx_ranges, "Launches inside an NVTX range of this name");
    arguments.flag("--profiler-range", chosen_.profiler_range,
                   "Launches between cudaProfilerStart and cudaProfilerStop");
    arguments.option("--calls", "RANGES", chosen_.calls,
                     "Which calls of the NVTX range or layer, or else of each kernel");
    arguments.number("--limit", limit_, 1, INT64_MAX, "Save at most this many launches of a process");
    arguments.option("--max-size", "SIZE", max_size_, "Save at most this much of a process (default 16G)");
    arguments.flag("--stop", chosen_.stops, "End the program after the last wanted launch");
    arguments.flag("--no-operators", no_operators_, "Do not ask PyTorch for each launch's operator and module");
    arguments.number("--threads", threads_, 1, 1024, "Threads of the emulator (default: all cores)");
    arguments.number("--max-instructions", instructions_, 1, INT64_MAX,
                     "Warp instructions after which a launch is saved without a check (default 4 billion)");
    arguments.option("--scan-size", "SIZE", scan_size_, "Memory saved of a launch that is not emulated (default 256M)");
  }

  ExitStatus run() override {
    const CaptureSettings settings = checked_settings();
    find_capture_library();
    setenv("WARPGLASS_NVDISASM", std::filesystem::absolute(find_nvdisasm()).c_str(), 1);
    RunFolder run_folder(folder_, replace_);

    const std::optional<std::string> failure = run_with_library(command_, settings);
    const CaptureSummary summary = read_summaries(folder_);
    // The program's output is on stdout, and stays as it would be without us.
    if (failure) fmt::print(stderr, "{}\n", *failure);
    fmt::print(stderr, "{}", describe_capture(summary, folder_));
    if (summary.is_empty()) {
      const std::optional<std::string> reason = summary.seen == 0 ? why_no_gpu() : std::nullopt;
      if (reason) throw InputError("{}", *reason);
      return ExitStatus::bad_input;
    }
    run_folder.drop_earlier_run();
    const bool all_well = !failure && summary.failed == 0 && summary.problems.empty() && summary.faults.empty();
    return all_well ? ExitStatus::done : ExitStatus::kernel_failed;
  }

 private:
  CaptureSettings checked_settings() const {
    const CaptureSettings tracer = settings_from_tracer_variables();
    CaptureSettings settings = chosen_;
    if (folder_.empty()) throw InputError("--output needs the name of a folder");
    settings.folder = std::filesystem::absolute(folder_);
    settings.prints_summary = false;
    settings.tracer_filter = tracer.tracer_filter;
    settings.starts_on = tracer.starts_on;
    settings.stops |= tracer.stops;
    settings.profiler_range |= tracer.profiler_range;
    settings.names_operators = !no_operators_;
    settings.most_launches = limit_;
    settings.limits.threads = threads_;
    settings.limits.instruction_budget = instructions_;
    if (!max_size_.empty()) settings.most_bytes = parse_byte_size(max_size_, "--max-size");
    if (!scan_size_.empty()) settings.limits.scan_bytes = parse_byte_size(scan_size_, "--scan-size");
    const Selection rejects_bad_filters(settings);
    return settings;
  }

  std::vector<std::string> command_;
  std::string folder_;
  bool replace_ = false;
  bool no_operators_ = false;
  CaptureSettings chosen_;
  int64_t limit_ = INT64_MAX;
  int64_t threads_ = available_cores();
  int64_t instructions_ = static_cast<int64_t>(RecordingLimits().instruction_budget);
  std::string max_size_;
  std::string scan_size_;
};

const bool capture_registered = register_command<CaptureCommand>("capture");

}  // namespace
}  // namespace warpglass::cli
