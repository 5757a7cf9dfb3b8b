#include "jobs.h"

#include "emu/emulator.h"
#include "gpu/gpu_file.h"
#include "report/json_report.h"
#include "run/run.h"

namespace warpglass::bindings {
namespace {

Report report_on(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, RunOptions options) {
  Report report;
  options.on_warning = [&](const std::string& text) { report.warnings.push_back(text); };
  const RunResult run = simulate_run(inputs, gpu, options);
  report.json = results_json(run);
  for (const KernelResult& kernel : run.kernels) {
    if (!kernel.timing) continue;
    std::vector<uint64_t>& sizes = report.copied_bytes.emplace_back();
    for (const AddressRange& copy : kernel.header.host_copies) sizes.push_back(copy.bytes);
  }
  return report;
}

}  // namespace

Report simulate_path(const Path& input, const std::string& kernels, bool cold, const JobOptions& options,
                     const Checkpoint& checkpoint) {
  const GpuConfig gpu = load_gpu(options.gpu, options.settings);
  return report_on(find_inputs(input), gpu,
                   {.kernels = kernels, .cold = cold, .threads = options.threads, .checkpoint = checkpoint});
}

Report emulate_and_time(Snapshot& snapshot, const JobOptions& options, const Checkpoint& checkpoint) {
  const GpuConfig gpu = load_gpu(options.gpu, options.settings);
  const TemporaryFolder folder;
  Path trace = folder.path() / "trace";
  EmulationResult emulated = emulate(
      snapshot, gpu, {.threads = options.threads, .trace_path = trace, .progress = [&](double) { checkpoint(); }});
  const LaunchInput input = {.label = snapshot.header.kernel,
                             .load_header = [&] { return snapshot.header; },
                             .provide_trace = [&](const Path&) { return trace; }};
  Report report = report_on({input}, gpu, {.threads = options.threads, .checkpoint = checkpoint});
  report.printed = std::move(emulated.printed);
  return report;
}

}  // namespace warpglass::bindings
