#include "base/thread_pool.h"
#include "check/check_launches.h"
#include "cli/companion/check_arguments.h"
#include "cli/gpu_arguments.h"
#include "cli/own_inputs.h"
#include "run/run.h"

namespace warpglass::cli {
namespace {

class Check : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("INPUT", input_, "A snapshot, or a capture or folder of them");
    arguments.option("--json", "FILE", json_, "Also write every finding to this file");
    arguments.launch_filter(options_.kernels);
    checking_.declare(arguments);
    gpu_.declare(arguments, "the captured one, or else h100");
    arguments.number("--threads", threads_, 1, 1024, "Launches to check at a time (default: the cores, up to 16)");
  }

  ExitStatus run() override {
    check::CheckReport report = checking_.empty_report();
    RunInput found = find_workload(input_);
    if (found.launches.empty()) throw InputError("{} holds copies or memsets, but no launch", input_);
    const GpuConfig gpu = gpu_.load(default_gpu_for(found.workload));
    found.files.emplace_back(checking_.suppressions_file);
    refuse_to_overwrite(gpu_.with_gpu_file(found.files), "--json", json_);
    std::optional<AtomicFile> json_file;
    if (!json_.empty()) json_file.emplace(json_);

    ExitStatus status = ExitStatus::done;
    options_.threads = static_cast<int>(threads_);
    options_.launch.most_blocks = checking_.most_blocks;
    options_.on_failure = [&](const std::string& message, bool is_bad_input) {
      fmt::print(stderr, "warpglass: {}\n", message);
      status = std::max(status, is_bad_input ? ExitStatus::bad_input : ExitStatus::kernel_failed);
    };
    {
      ProgressBar bar("checking");
      options_.progress = bar.callback();
      check_launches(found.launches, gpu, options_, report);
    }
    return std::max(status, present(report, json_file, stdout));
  }

 private:
  std::string input_;
  std::string json_;
  CheckArguments checking_;
  GpuArguments gpu_;
  CheckRunOptions options_;
  int64_t threads_ = std::min(available_cores(), 16);
};

const bool check_registered = register_command<Check>("check");

}  // namespace
}  // namespace warpglass::cli
