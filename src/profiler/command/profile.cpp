#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "profiler/command/burst_driver.h"
#include "profiler/command/child.h"
#include "profiler/command/plan.h"
#include "profiler/gpu/backend.h"
#include "profiler/session.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {
namespace {

constexpr const char* kLaunchesFolder = "launches";

void list_metrics(const ProfileOptions& options) {
  const std::vector<int> devices = chosen_devices(options);
  std::string chip = options.chip;
  try {
    if (chip.empty()) chip = chip_of(devices.empty() ? 0 : devices[0]);
  } catch (const Unavailable& error) {
    throw InputError("{}, or name a chip, as in --chip GH100", error.what());
  }
  if (const auto metrics = chosen_metrics(options); !metrics.empty()) {
    check_metrics(chip, metrics);
    fmt::print("{}\n", fmt::join(metrics, "\n"));
    return;
  }
  const std::string filter = options.command.empty() ? "" : options.command[0];
  for (const MetricDescription& metric : describe_metrics(chip)) {
    if (metric.name.find(filter) == std::string::npos) continue;
    fmt::print("{}\t{}\n", metric.name, metric.meaning);
    if (metric.name != filter) continue;
    for (const std::string& suffix : metric.suffixes) fmt::print("{}{}\n", metric.name, suffix);
  }
}

// The variables that make CUDA load the launch recorder into the command and its children; none if it cannot.
decltype(Invocation::variables) launch_recorder_variables(const ProfileOptions& options, const Path& launches) {
  const Path library = executable_folder() / "libwarpglass_launches.so";
  if (options.no_launches || !std::filesystem::exists(library)) return {};
  if (std::getenv("CUDA_INJECTION64_PATH") != nullptr) {
    warn("kernel launches are not recorded, because another tool has set CUDA_INJECTION64_PATH; unset it");
    return {};
  }
  return {{"CUDA_INJECTION64_PATH", library}, {kLaunchesVariable, std::filesystem::absolute(launches)}};
}

// A profile grows in place and may be cut short, so the files that it would overwrite move out of its way.
void put_earlier_profile_aside(const Path& folder, const wire::ProfilerSuiteConfig& config) {
  std::vector<Path> files = output_files(config);
  for (const Path& log : launch_log_files(folder / kLaunchesFolder)) files.push_back(log);
  std::erase_if(files, [](const Path& file) { return !is_regular_file(std::filesystem::symlink_status(file)); });
  if (files.empty()) return;
  const auto plain = [](const Path& path) { return std::filesystem::absolute(path).lexically_normal(); };
  const Path aside = folder / ".earlier-profile";
  std::filesystem::remove_all(aside);
  for (const Path& file : files) {
    const Path target = aside / plain(file).lexically_relative(plain(folder));
    create_folder(target.parent_path());
    std::filesystem::rename(file, target);
  }
  warn(fmt::format("the earlier profile is now in {}", aside.string()));
}

int profile_command(const ProfileOptions& options) {
  if (options.folder.empty() || options.command.empty()) {
    throw InputError("give a folder and a command, as in `warpglass profile -o FOLDER -- COMMAND`");
  }
  const Path launches = Path(options.folder) / kLaunchesFolder;
  const CsvOptions csv = plan_csv();
  const auto variables = launch_recorder_variables(options, launches);
  Child child({options.command, variables});
  const wire::ProfilerSuiteConfig config = plan_profile(options);
  Session session;
  session.load(config);
  session.configure();

  put_earlier_profile_aside(options.folder, config);
  std::filesystem::remove(launches / kGateFile);
  // These two probes start after the command, which is too late to find that their files cannot be written.
  if (config.system().enabled()) write_file(system_config(config).outputFile, "");
  if (config.disk().enabled()) write_file(disk_config(config).outputFile, "");
  const bool in_bursts = !variables.empty() && !session.gpu_probes().empty() &&
                         config.gpu().sampling_frequency_hz() > kFastestContinuousHz;
  session.start_before_program(in_bursts, variables.empty() ? "" : kLaunchesFolder);
  std::optional<BurstDriver> bursts;
  if (in_bursts) bursts.emplace(launches, session.gpu_probes());

  cupti_profiler::EventTracker& regions = session.events.GetGenericTracker();
  const size_t whole_run = regions.BeginRegion(Path(options.command[0]).filename());
  session.follow(child.start());
  const int status = child.wait();
  regions.EndRegion(whole_run);
  if (bursts) bursts->finish();
  session.stop();

  if (const uint64_t dropped = count_dropped_records(launches)) {
    warn(fmt::format("CUPTI had no room for {} of its records, so up to as many kernel launches are missing",
                     with_commas(dropped)));
  }
  if (options.csv) {
    const LaunchLog log = read_launch_logs(launches);
    for (const auto& gpu : session.sampled_gpus()) export_csv(gpu.outputFile, log, options.folder, csv);
  }
  warn(fmt::format("the profile is in {0}; see it with `warpglass plot {0} -o profile.html`", options.folder));
  return status;
}

}  // namespace

int warpglass_profile(const ProfileOptions& options) {
  if (!options.list_metrics) {
    if (!options.chip.empty()) throw InputError("--chip goes only with --list-metrics");
    return profile_command(options);
  }
  list_metrics(options);
  return 0;
}

}  // namespace warpglass::profiler
