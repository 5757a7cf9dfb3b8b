#include "cli/study_outputs.h"

#include <unistd.h>

#include "base/error.h"
#include "cli/own_inputs.h"
#include "cli/python_handover.h"
#include "report/code_json.h"
#include "report/json_report.h"
#include "report/timeline.h"
#include "run/launch_filter.h"

namespace warpglass::cli {
namespace {

bool run_in_python(const std::vector<std::string>& arguments) {
  try {
    return wait_for_process(start_process(in_python(arguments))) == 0;
  } catch (const InputError& error) {
    dprintf(STDERR_FILENO, "warpglass: a report needs Python: %s\n", error.what());
    return false;
  }
}

bool is_same_file(const std::string& a, const std::string& b) {
  const auto resolved = [](const Path& path) {
    std::error_code error;
    const Path absolute = std::filesystem::absolute(path);
    const Path real = std::filesystem::weakly_canonical(absolute, error);
    return error ? absolute : real;
  };
  return !a.empty() && !b.empty() && resolved(a) == resolved(b);
}

// run.partial.json for run.json. A device or pipe keeps its name.
Path partial_name(Path output) {
  std::error_code ignored;
  if (std::filesystem::exists(output, ignored) && !std::filesystem::is_regular_file(output, ignored)) return output;
  return output.replace_extension(".partial" + output.extension().string());
}

bool holds_whole_results(const Path& file) {
  constexpr uint64_t kHeadBytes = 1024;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return false;
  const RandomAccessFile results(file);
  std::string head;
  results.read(0, std::min(kHeadBytes, results.size()), head);
  return !head.empty() && head.find(R"("partial": true)") == std::string::npos;
}

}  // namespace

void StudyOutputs::declare(Arguments& arguments) {
  arguments.option("--json", "FILE", json_, "Also write every figure to this file");
  arguments.flag("--detail", detail_,
                 "Add each instruction's stalls and accesses, and activity over time, to the JSON");
  arguments.option("--report", "FILE", report_, "Also write a page that explains each kernel; implies --detail");
  arguments.option("--timeline", "FILE", timeline_, "Also write a Perfetto trace of the blocks, and of one SM's warps");
  arguments.number("--timeline-sm", timeline_sm_, 0, 4095,
                   "The SM whose warps, copies and WGMMAs it shows (default: 0)");
}

void StudyOutputs::prepare(const RunInput& input, std::span<const Path> read_files, const GpuConfig& gpu,
                           RunOptions& options) {
  const std::vector<LaunchInput>& inputs = input.launches;
  if (timeline_sm_ >= 0 && timeline_.empty()) throw InputError("--timeline-sm needs --timeline");
  if (timeline_sm_ >= gpu.chip.sms)
    throw InputError("--timeline-sm is {}, but the GPU has SMs 0 to {}", timeline_sm_, gpu.chip.sms - 1);
  if (is_same_file(json_, report_) || is_same_file(json_, timeline_) || is_same_file(report_, timeline_))
    throw InputError("--json, --report and --timeline each need a file of their own");
  refuse_to_overwrite(read_files, "--json", json_);
  refuse_to_overwrite(read_files, "--report", report_);
  refuse_to_overwrite(read_files, "--timeline", timeline_);
  if (!json_.empty()) json_file_.emplace(json_);
  SimulationOptions& simulation = options.simulation;
  if (!report_.empty()) {
    const AtomicFile can_be_written(report_);
    detail_ = true;
  }
  if (detail_) ask_for_detail(simulation);
  if (timeline_.empty()) return;
  timeline_file_.emplace(timeline_);
  simulation.observe =
      ObserveOptions{static_cast<int>(std::max<int64_t>(timeline_sm_, 0)),
                     timeline_spans_for_each(inputs.empty() ? 0 : choose_launches(inputs, options.kernels).size())};
}

void try_to_write(const std::function<void()>& write, std::vector<std::string>& errors) {
  try {
    write();
  } catch (const std::exception& error) {
    errors.emplace_back(error.what());
  }
}

// The results first, since a full disk may hold only those.
std::vector<std::string> StudyOutputs::write(const RunResult& run, const Path& input) {
  std::vector<std::string> errors;
  try_to_write([&] { write_json(run); }, errors);
  json_file_.reset();
  try_to_write([&] { write_timeline(run); }, errors);
  timeline_file_.reset();
  try_to_write([&] { write_report(run, input); }, errors);
  return errors;
}

void StudyOutputs::write_json(const RunResult& run) {
  if (!json_file_) return;
  if (run.unfinished != 0 && holds_whole_results(json_)) json_file_.emplace(partial_name(json_));
  std::optional<RunResult> plain;
  if (timeline_file_ && !detail_) {
    for (KernelResult& kernel : plain.emplace(run).kernels) {
      if (kernel.timing) kernel.timing->observation.reset();
    }
  }
  json_file_->write(results_json(plain ? *plain : run));
  json_file_->commit();
}

void StudyOutputs::write_timeline(const RunResult& run) {
  if (!timeline_file_) return;
  if (run.unfinished != 0 && partial_name(timeline_) != timeline_) timeline_file_.emplace(partial_name(timeline_));
  warpglass::write_timeline(run, *timeline_file_);
  timeline_file_->commit();
}

void StudyOutputs::remove_partial_files() const {
  std::error_code ignored;
  for (const std::string& output : {json_, report_, timeline_}) {
    if (!output.empty() && partial_name(output) != output) std::filesystem::remove(partial_name(output), ignored);
  }
}

void StudyOutputs::write_report(const RunResult& run, const Path& input) const {
  if (report_.empty()) return;
  const TemporaryFolder scratch;
  const Path results = scratch.path() / "results.json";
  write_file(results, results_json(run));
  const Path title = (std::filesystem::absolute(input) / "").lexically_normal().parent_path().filename();
  const std::string page = run.unfinished != 0 ? partial_name(report_).string() : report_;
  if (run_in_python({"report", "--output=" + page, "--title=" + title.string(), results})) return;
  const Path kept = page + ".json";
  write_file(kept, read_file(results));
  throw InputError("the report was not written; `warpglass report` can make it from {}", kept.string());
}

}  // namespace warpglass::cli
