#include "cli/study_outputs.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/python_handover.h"
#include "report/json_report.h"
#include "report/timeline.h"
#include "run/launch_filter.h"

namespace warpglass::cli {
namespace {

constexpr double kFinestSampleNs = 50;
constexpr size_t kMostSamples = 128;

bool run_in_python(const std::vector<std::string>& arguments) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    try {
      hand_over_to_python(arguments);
    } catch (const InputError& error) {
      fmt::print(stderr, "warpglass: {}\n", error.what());
    }
    _exit(2);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool is_same_file(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() &&
         std::filesystem::absolute(a).lexically_normal() == std::filesystem::absolute(b).lexically_normal();
}

}  // namespace

void StudyOutputs::declare(Arguments& arguments) {
  arguments.flag("--detail", detail_, "Add each instruction's stalls, and activity over time, to the JSON");
  arguments.option("--report", "FILE", report_, "Also write a page that explains each kernel; implies --detail");
  arguments.option("--timeline", "FILE", timeline_, "Also write a Perfetto trace of the blocks, and of one SM's warps");
  arguments.number("--timeline-sm", timeline_sm_, 0, 4095,
                   "The SM whose warps, copies and WGMMAs it shows (default: 0)");
}

void StudyOutputs::prepare(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const std::string& json,
                           RunOptions& options) {
  if (timeline_sm_ >= 0 && timeline_.empty()) throw InputError("--timeline-sm needs --timeline");
  if (timeline_sm_ >= gpu.chip.sms)
    throw InputError("--timeline-sm is {}, but the GPU has SMs 0 to {}", timeline_sm_, gpu.chip.sms - 1);
  if (is_same_file(json, report_) || is_same_file(json, timeline_) || is_same_file(report_, timeline_))
    throw InputError("--json, --report and --timeline each need a file of their own");
  SimulationOptions& simulation = options.simulation;
  if (!report_.empty()) {
    const AtomicFile can_be_written(report_);
    detail_ = true;
  }
  if (detail_) simulation.observe.emplace();
  if (detail_ && simulation.sample_interval_ns == 0) {
    simulation.sample_interval_ns = kFinestSampleNs;
    simulation.most_samples = kMostSamples;
  }
  if (timeline_.empty()) return;
  timeline_file_.emplace(timeline_);
  simulation.observe =
      ObserveOptions{static_cast<int>(std::max<int64_t>(timeline_sm_, 0)),
                     timeline_spans_for_each(inputs.empty() ? 0 : choose_launches(inputs, options.kernels).size())};
}

void StudyOutputs::write_timeline(RunResult& run) {
  if (!timeline_file_) return;
  warpglass::write_timeline(run, *timeline_file_);
  timeline_file_->commit();
  for (KernelResult& kernel : run.kernels) {
    if (kernel.timing && !detail_) kernel.timing->observation.reset();
  }
}

void StudyOutputs::write_report(const RunResult& run, const Path& input) const {
  if (report_.empty()) return;
  const TemporaryFolder scratch;
  const Path results = scratch.path() / "results.json";
  write_file(results, results_json(run));
  const Path title = (std::filesystem::absolute(input) / "").lexically_normal().parent_path().filename();
  if (run_in_python({"report", "--output=" + report_, "--title=" + title.string(), results})) return;
  const Path kept = report_ + ".json";
  write_file(kept, read_file(results));
  throw InputError("the report was not written; `warpglass report` can make it from {}", kept.string());
}

}  // namespace warpglass::cli
