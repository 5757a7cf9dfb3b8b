#include "cli/simulation_command.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/huge_pages.h"
#include "base/last_act.h"
#include "base/text.h"
#include "cli/resume_file.h"
#include "report/text_report.h"
#include "run/launch_filter.h"

namespace warpglass::cli {
namespace {

constexpr size_t kMostDescribedLaunches = 30;

// Past the streams' locks, and whether or not anyone still reads.
void tell(const std::string& text) { dprintf(STDERR_FILENO, "warpglass: %s\n", text.c_str()); }

// main() reports a failure, once the files are written.
void show(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

void SimulationCommand::declare(Arguments& arguments) {
  gpu_.declare(arguments, "the captured one, or else h100");
  arguments.launch_filter(options_.kernels);
  arguments.flag("--cold", options_.cold, "Empty the caches before each launch, as Nsight Compute does");
  arguments.flag("--reuse", options_.reuse,
                 "Time samples of the launches that repeat (the default for a lean capture)");
  arguments.flag("--no-reuse", no_reuse_, "Time every launch");
  arguments.flag("--each-launch", shows_each_launch_,
                 fmt::format("Describe each launch, also when there are more than {}", kMostDescribedLaunches));
  arguments.flag("--advise", options_.advises, "Say which lines to change, and what each change would gain");
  arguments.option("--launch-mode", "stream|graph", launch_mode_,
                   "Time the work as if it all reached the GPU this way");
  arguments.number("--threads", threads_, 1, 1024,
                   "Host threads; the results do not depend on it (default: the cores, up to 16)");
  arguments.number("--sample-interval", sample_interval_, 100, 1000000000,
                   "Add the counters of every N nanoseconds to the JSON");
  outputs_.declare(arguments);
}

bool SimulationCommand::describes_launches(size_t count) const {
  return shows_each_launch_ || count <= kMostDescribedLaunches;
}

GpuConfig SimulationCommand::prepare(const RunInput& found) {
  if (launch_mode_) options_.launch_mode = launch_mode_named(*launch_mode_);
  if (options_.reuse && no_reuse_) throw InputError("--reuse and --no-reuse contradict each other");
  if (options_.sustained && resumes_ == true) throw InputError("a run with --sustained cannot be resumed");
  options_.reuse |= found.is_lean() && !no_reuse_;
  GpuConfig gpu = gpu_.load(default_gpu_for(found.workload));
  options_.threads = static_cast<int>(threads_);
  options_.simulation.sample_interval_ns = static_cast<double>(sample_interval_);
  options_.shows_progress = true;
  options_.survives_bad_launches = true;
  options_.on_warning = [](const std::string& text) { tell("warning: " + text); };
  outputs_.prepare(found, gpu_.with_gpu_file(found.files), gpu, options_);
  return gpu;
}

ExitStatus SimulationCommand::simulate(const Path& input) {
  put_heap_on_huge_pages();
  const RunInput found = find_workload(input);
  const bool is_short = describes_launches(
      options_.kernels.empty() ? found.launches.size() : choose_launches(found.launches, options_.kernels).size());
  const GpuConfig gpu = prepare(found);

  ExitStatus status = ExitStatus::done;
  options_.on_result = [&](const KernelResult& kernel) {
    if (is_short && !options_.sustained) show(kernel_summary(kernel, gpu));
    if (kernel.timing) return;
    status = std::max(status, kernel.is_bad_input ? ExitStatus::bad_input : ExitStatus::kernel_failed);
    tell(fmt::format("launch {} failed: {}", kernel.index, kernel.error));
  };

  RunJournal journal;
  options_.journal = &journal;
  const ResumeFile resume_file(found, gpu, options_, outputs_.first());
  if (const std::optional<std::string> reason = resumes_ == true ? resume_file.load(journal, gpu) : std::nullopt)
    tell(fmt::format("starting from the beginning, since {}", *reason));

  // Returns the errors.
  const auto keep_progress = [&] {
    std::vector<std::string> errors;
    try_to_write(
        [&] {
          std::optional<RunJournal::Progress> progress = journal.progress();
          if (!progress) return;
          progress->results.notes = found.notes;
          errors = outputs_.write(progress->results, input);
          if (!resumes_) return;
          resume_file.save(progress->state);
          if (!errors.empty() || outputs_.first().empty()) return;
          tell(fmt::format("kept the partial results of {} launches{}", with_commas(progress->results.kernels.size()),
                           resume_file.can_be_resumed() ? "; the same command with --resume goes on" : ""));
        },
        errors);
    return errors;
  };
  LastAct last_act([&] { std::ranges::for_each(keep_progress(), tell); });
  RunResult run;
  try {
    run = simulate_workload(found, gpu, options_);
  } catch (...) {
    last_act.finish(keep_progress);  // the first error is the one to report
    throw;
  }
  std::vector<std::string> errors;
  last_act.finish([&] {
    errors = outputs_.write(run, input);
    if (errors.empty() && resume_file.remove()) outputs_.remove_partial_files();
  });
  if (is_short && options_.sustained) {
    for (const KernelResult& kernel : run.kernels) show(kernel_summary(kernel, run.gpu));
  }
  show(run_summary(run));
  if (!is_short) show(kEachLaunchHint);
  std::ranges::for_each(errors, tell);
  return errors.empty() ? status : ExitStatus::bad_input;
}

}  // namespace warpglass::cli
