#include "jobs.h"

#include "check/check_launches.h"
#include "emu/emulator.h"
#include "report/advice_report.h"
#include "report/code_json.h"
#include "report/json_report.h"
#include "run/run.h"

namespace warpglass::bindings {
namespace {

Report report_on(const RunInput& input, const GpuConfig& gpu, const StudyRequest& study, RunOptions options) {
  Report report;
  if (study.detail) ask_for_detail(options.simulation);
  options.advises = study.advise;
  options.sustained = study.sustained;
  options.on_warning = [&](const std::string& text) { report.warnings.push_back(text); };
  const RunResult run = simulate_workload(input, gpu, options);
  report.json = results_json(run);
  report.advice = advice_summary(run);
  for (const KernelResult& kernel : run.kernels) {
    if (!kernel.timing) continue;
    std::vector<uint64_t>& sizes = report.copied_bytes.emplace_back();
    for (const AddressRange& copy : kernel.header.host_copies) sizes.push_back(copy.bytes);
  }
  return report;
}

}  // namespace

Report simulate_path(const Path& input, const std::string& kernels, bool cold, std::optional<bool> reuse,
                     const std::optional<std::string>& launch_mode, const StudyRequest& study,
                     const JobOptions& options, const Checkpoint& checkpoint) {
  RunOptions run = {.kernels = kernels, .cold = cold, .threads = options.threads, .checkpoint = checkpoint};
  if (launch_mode) run.launch_mode = launch_mode_named(*launch_mode);
  const RunInput found = find_workload(input);
  run.reuse = reuse.value_or(found.is_lean());
  return report_on(found, options.load(default_gpu_for(found.workload)), study, run);
}

Report emulate_and_time(Snapshot& snapshot, const StudyRequest& study, const JobOptions& options,
                        const Checkpoint& checkpoint) {
  const GpuConfig gpu = options.load();
  const TemporaryFolder folder;
  Path trace = folder.path() / "trace";
  EmulationResult emulated = emulate(
      snapshot, gpu, {.threads = options.threads, .trace_path = trace, .progress = [&](double) { checkpoint(); }});
  const LaunchInput input = {.label = snapshot.header.kernel,
                             .load_header = [&] { return snapshot.header; },
                             .provide_trace = [&](const Path&) { return trace; }};
  Report report = report_on({{input}, launches_on_one_stream(1)}, gpu, study,
                            {.threads = options.threads, .checkpoint = checkpoint});
  report.printed = std::move(emulated.printed);
  return report;
}

check::CheckSummary check_path(const Path& input, const std::string& kernels, const CheckRequest& request,
                               const JobOptions& options, const Checkpoint& checkpoint) {
  check::CheckReport report = request.empty_report();
  const RunInput found = find_workload(input);
  check_launches(found.launches, options.load(default_gpu_for(found.workload)),
                 {kernels, options.threads, {request.most_blocks}, [&](double) { checkpoint(); }}, report);
  return report.summary();
}

check::CheckSummary check_snapshot(const Snapshot& snapshot, const CheckRequest& request, const JobOptions& options,
                                   const Checkpoint& checkpoint) {
  check::CheckReport report = request.empty_report();
  report.add(0, check::check_launch([&] { return snapshot; }, options.load(),
                                    {.most_blocks = request.most_blocks, .progress = [&](double) { checkpoint(); }}));
  return report.summary();
}

}  // namespace warpglass::bindings
