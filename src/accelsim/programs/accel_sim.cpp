#include "accelsim/files/input_files.h"
#include "accelsim/options/configuration.h"
#include "accelsim/programs/list_runner.h"
#include "accelsim/programs/program.h"
#include "base/error.h"
#include "base/huge_pages.h"

namespace warpglass::accelsim {
namespace {

constexpr const char* kSimulatorUsage =
    "Warpglass behind Accel-Sim's command line.\n\n"
    "Usage: accel-sim.out -trace LIST -config FILE... [-option value]...\n\n"
    "  -trace LIST            a kernelslist.g, a kernel file or a folder (default ./traces/kernelslist.g)\n"
    "  -config FILE           read options from a file; the last setting of an option wins\n"
    "  -warpglass_threads N   threads to simulate with (default 1); results do not depend on it\n"
    "  -warpglass_json FILE   also write the results as `warpglass sim --json` does\n\n"
    "docs/accel-sim.md lists the options that are honoured.\n";

// Scripts find these in the executable with `strings` and take all up to the next blank, so each is a literal by
// itself.
constexpr const char* kAccelSimBuild = "accelsim-commit-" WARPGLASS_BUILD_ID;
constexpr const char* kGpgpuSimBuild = "gpgpu-sim_git-commit-" WARPGLASS_BUILD_ID;

void require_not_an_input(const Path& output, const Options& options, const KernelList& list) {
  InputFiles inputs;
  inputs.add(list);
  for (const Path& file : options.files()) inputs.add(file);
  inputs.require_spared(output);
}

int simulate(const std::vector<std::string>& arguments) {
  put_heap_on_huge_pages();
  Options options(arguments);
  const RunOptions run = run_options_from(options);
  const GpuConfig gpu = gpu_from_options(options);
  fmt::print("Accel-Sim [build {}]\nWarpglass, in place of GPGPU-Sim [build {}]\n{}", kAccelSimBuild, kGpgpuSimBuild,
             describe_not_honoured(options, "Warpglass: "));
  const KernelList list = find_kernels(run.trace);
  if (!run.json.empty()) require_not_an_input(run.json, options, list);
  if (!run_list(list, gpu, run))
    fmt::print("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n");
  fmt::print("GPGPU-Sim: *** simulation thread exiting ***\nGPGPU-Sim: *** exit detected ***\n");
  return 0;
}

}  // namespace
}  // namespace warpglass::accelsim

int main(int argc, char** argv) {
  using namespace warpglass::accelsim;
  return run_program({kSimulatorUsage, "GPGPU-Sim ** ERROR: ", 1, simulate}, argc, argv);
}
