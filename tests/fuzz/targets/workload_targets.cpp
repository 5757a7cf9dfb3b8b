// What a run reads beside its launches: a capture's copies, edges and summary, and the results that --resume finds.
#include "fuzz_target.h"
#include "gpu/gpu_file.h"
#include "launch/capture_file.h"
#include "run/run.h"
#include "run/run_journal.h"

namespace warpglass::fuzz {
namespace {

void read_workload(std::string_view input) {
  create_folder(scratch_folder() / "process-1/gpu-0");
  scratch_file("process-1/summary.json", take_file(input));
  scratch_file(Path("process-1/gpu-0") / kCaptureIndexName, take_file(input));
  scratch_file("process-1/gpu-0/pages.zst", input);
  const RunInput found = find_workload(scratch_folder() / "process-1");
  for (const LaunchInput& launch : found.launches) launch.load_header();
}

Seeds workload_seeds() {
  Seeds seeds;
  for (const Path process : {"tests/data/stored/capture-2/process-1", "tests/data/stored/capture-3/process-1"}) {
    seeds.push_back(join_files({read_file(process / "summary.json"), read_file(process / "gpu-0" / kCaptureIndexName),
                                read_file(process / "gpu-0/pages.zst")}));
  }
  return seeds;
}

const GpuConfig& resumed_gpu() {
  static const GpuConfig gpu = load_gpu(kDefaultGpu);
  return gpu;
}

void read_resume_state(std::string_view input) { RunJournal().resume_from(input, resumed_gpu()); }

Seeds resume_seeds() {
  RunJournal journal;
  RunOptions options;
  options.cold = true;  // so that the state holds no device, which is megabytes
  options.journal = &journal;
  simulate_workload(find_workload("tests/data/stored/capture-2"), resumed_gpu(), options);
  return {journal.progress().value().state};
}

const Registration kWorkload("workload", {read_workload, workload_seeds});
const Registration kResume("resume", {read_resume_state, resume_seeds});

}  // namespace
}  // namespace warpglass::fuzz
