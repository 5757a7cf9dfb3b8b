#include <sys/wait.h>

#include <cstring>

#include "base/text.h"
#include "capture/child_process.h"
#include "capture/run_folder.h"
#include "cli/companion/check_arguments.h"
#include "cli/companion/program_environment.h"
#include "cli/own_inputs.h"
#include "cli/simulation_command.h"
#include "live/run_server.h"
#include "report/text_report.h"

namespace warpglass::cli {
namespace {

// The program's output is on stdout, and stays as it would be without us.
class Run : public SimulationCommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("COMMAND", command_, "The program and its arguments, after --");
    arguments.flag("--no-timing", no_timing_, "Only emulate");
    arguments.flag("--timed-clock", times_clock_, "Have clock() in kernels give the model's cycles");
    arguments.option("-o,--output", "FOLDER", folder_, "Also save a capture there");
    arguments.flag("--replace", replace_, "Remove an earlier capture from the folder");
    arguments.flag("--check", checks_, "Also find races and missing waits in each launch");
    arguments.option("--findings", "FILE", findings_file_, "Write what --check finds there, as JSON");
    checking_.declare(arguments);
    SimulationCommand::declare(arguments);
  }

  ExitStatus run() override {
    if (no_timing_ && !outputs_.first().empty())
      throw InputError("--no-timing leaves nothing to write to {}", outputs_.first().string());
    if (no_timing_ && options_.advises) throw InputError("--no-timing leaves nothing to advise on");
    if (!checks_ && (checking_.are_given() || !findings_file_.empty()))
      throw InputError("--findings, --blocks, --suppress, --suppressions and --all-warnings need --check");
    check::CheckReport no_findings = checking_.empty_report();
    RunInput inputs;
    inputs.files.emplace_back(checking_.suppressions_file);
    const GpuConfig gpu = prepare(inputs);
    refuse_to_overwrite(inputs.files, "--findings", findings_file_);
    std::optional<AtomicFile> findings_file;
    if (!findings_file_.empty()) findings_file.emplace(findings_file_);
    const LaunchFilter rejects_bad_filter(options_.kernels);
    options_.shows_progress = false;
    std::optional<RunFolder> run_folder;
    if (!folder_.empty()) run_folder.emplace(folder_, replace_);
    live::RunServer server(gpu, options_,
                           {.threads = options_.threads,
                            .times = !no_timing_,
                            .kernels = options_.kernels,
                            .capture_folder = folder_.empty() ? Path() : std::filesystem::absolute(folder_),
                            .checked_blocks = checks_ ? static_cast<uint64_t>(checking_.most_blocks) : 0,
                            .times_clock = times_clock_},
                           std::move(no_findings));
    offer_simulated_gpu(server.folder());

    const int ending = run_program(command_);
    server.finish();
    const live::RunServer::Counts& counts = server.counts();
    if (run_folder && counts.launches + counts.transfers != 0) run_folder->drop_earlier_run();
    ExitStatus status = report(server, gpu);
    if (checks_) {
      fmt::print(stderr, "\n");
      status = std::max(status, present(server.findings(), findings_file, stderr));
    }
    if (const std::optional<std::string> failure = describe_failure(ending)) fmt::print(stderr, "{}\n", *failure);
    if (server.has_refused()) return ExitStatus::bad_input;
    if (ending == 0) return status;
    return static_cast<ExitStatus>(WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending));
  }

 private:
  ExitStatus report(live::RunServer& server, const GpuConfig& gpu) {
    const live::RunServer::Counts& counts = server.counts();
    ExitStatus status = counts.failed_launches != 0 ? ExitStatus::kernel_failed : ExitStatus::done;
    if (no_timing_) {
      fmt::print(stderr, "\nEmulated and not timed. Launches: {}; copies and memsets: {}.\n",
                 with_commas(counts.launches), with_commas(counts.transfers));
      return status;
    }
    const RunResult& results = server.results();
    const std::vector<std::string> errors = outputs_.write(results, command_.back());
    if (counts.launches + counts.transfers == 0 && results.omissions.empty()) {
      if (!server.has_refused()) fmt::print(stderr, "\nThe program gave the GPU no work.\n");
    } else {
      const bool is_short = describes_launches(results.kernels.size());
      fmt::print(stderr, "\n");
      for (const KernelResult& kernel : results.kernels) {
        if (is_short) fmt::print(stderr, "{}", kernel_summary(kernel, gpu));
        if (!kernel.timing) status = ExitStatus::kernel_failed;
      }
      fmt::print(stderr, "{}{}", run_summary(results), is_short ? "" : kEachLaunchHint);
    }
    for (const std::string& error : errors) fmt::print(stderr, "warpglass: {}\n", error);
    return errors.empty() ? status : ExitStatus::bad_input;
  }

  std::vector<std::string> command_;
  bool no_timing_ = false;
  bool times_clock_ = false;
  std::string folder_;
  bool replace_ = false;
  bool checks_ = false;
  std::string findings_file_;
  CheckArguments checking_;
};

const bool run_registered = register_command<Run>("run");

}  // namespace
}  // namespace warpglass::cli
