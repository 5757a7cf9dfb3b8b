#include <dlfcn.h>

#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "profiler/command/options.h"

namespace warpglass::cli {
namespace {

class Profile : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("COMMAND", options_.command, "The program to run, after --", false);
    arguments.option("-o,--output", "FOLDER", options_.folder, "Where the profile goes; an earlier one is put aside");
    arguments.option("-c,--config", "FILE", options_.config, "A profiler configuration (.pbtxt)");
    arguments.repeated_option("-m,--group", "GROUP", options_.groups, "Sample gpc, fbp, hub, dram or nvlink metrics");
    arguments.option("--metrics", "LIST", options_.metrics, "GPU metrics, separated by commas");
    arguments.option("-d,--devices", "LIST", options_.devices, "The GPUs to sample (default: all visible ones)");
    arguments.number("--sample-interval", options_.interval_ns, 1000, 1'000'000'000,
                     "Nanoseconds between GPU samples (default: 100000)");
    arguments.flag("--csv", options_.csv, "Also write the GPU samples as CSV files");
    arguments.flag("--no-launches", options_.no_launches, "Do not record kernel launches; loads nothing into COMMAND");
    arguments.flag("--list-metrics", options_.list_metrics,
                   "List the GPU's metrics, or those that contain a word; with -m or --metrics, check those");
    arguments.option("--chip", "NAME", options_.chip, "For --list-metrics without that GPU, as in GH100");
  }

  ExitStatus run() override {
    // Loaded only now, so that other commands do not pay for protobuf's start-up.
    void* const library = dlopen((executable_folder() / "libcupti_profiler.so").c_str(), RTLD_NOW);
    void* const entry = library != nullptr ? dlsym(library, "warpglass_profile") : nullptr;
    if (entry == nullptr) throw InputError("cannot load the profiler, which `make build` builds: {}", dlerror());
    return static_cast<ExitStatus>(reinterpret_cast<decltype(&profiler::warpglass_profile)>(entry)(options_));
  }

 private:
  profiler::ProfileOptions options_;
};

const bool profile_registered = register_command<Profile>("profile");

}  // namespace
}  // namespace warpglass::cli
