#include "cli/resume_file.h"

#include <algorithm>

#include "base/cache_folder.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/zstd.h"
#include "gpu/gpu_file.h"
#include "gpu/policy_catalogue.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".resume";

// Of all that the results depend on.
std::string key_of(const RunInput& input, const GpuConfig& gpu, const RunOptions& options) {
  const SimulationOptions& simulation = options.simulation;
  const ObserveOptions observe = simulation.observe.value_or(ObserveOptions{-1});
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {}", to_yaml(gpu), options.kernels, options.cold, options.reuse,
                  options.launch_mode ? name_of(*options.launch_mode) : "", simulation.sample_interval_ns,
                  simulation.most_samples, observe.timeline_sm, observe.most_spans);
  for (const Path& file : input.files) text += fmt::format(" {} {}", file.filename().string(), file_stamp(file));
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

const char* obstacle_in(const GpuConfig& gpu, const RunOptions& options) {
  if (options.advises) return "--advise needs the caches that each launch found";
  return chosen_policies(gpu).empty() ? nullptr : "the state of a policy object or a plugin cannot be saved";
}

// Every `sim | head` leaves one.
void remove_old_states(const Path& folder) {
  constexpr size_t kMostKept = 16;
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, Path>> states;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kExtension) states.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::sort(states.rbegin(), states.rend());
  for (size_t age = kMostKept - 1; age < states.size(); ++age) fs::remove(states[age].second, ignored);
}

}  // namespace

ResumeFile::ResumeFile(const RunInput& input, const GpuConfig& gpu, const RunOptions& options, const Path& first_output)
    : run_key_(key_of(input, gpu, options)), obstacle_(obstacle_in(gpu, options)) {
  std::error_code ignored;
  const fs::file_status output = fs::symlink_status(first_output, ignored);
  is_cached_ = first_output.empty() || (fs::exists(output) && !fs::is_regular_file(output));
  path_ = is_cached_ ? cache_folder("resume") / run_key_ : first_output;
  path_ += kExtension;
}

std::optional<std::string> ResumeFile::load(RunJournal& journal, const GpuConfig& gpu) const {
  std::error_code ignored;
  if (!fs::exists(path_, ignored)) return "there is no interrupted run with this input and these options";
  if (obstacle_ != nullptr) return obstacle_;
  std::string content;
  try {
    const std::string frame = read_file(path_);
    const uint64_t bytes = zstd_frame_size(frame, path_);
    require_memory(bytes, path_);
    content.resize(bytes);
    zstd_decompress_frame(frame, content, path_);
  } catch (const InputError& error) {
    return error.what();
  }
  std::string_view rest = content;
  if (take_line(rest) != build_stamp()) return path_.string() + " is from another build of Warpglass";
  if (take_line(rest) != run_key_) {
    throw InputError("{} is from a run with another input, GPU or options; repeat that command, or leave out --resume",
                     path_.string());
  }
  journal.resume_from(rest, gpu);
  return std::nullopt;
}

void ResumeFile::save(std::string_view state) const {
  if (is_cached_) {
    if (!writable_cache_folder("resume")) return;
    remove_old_states(path_.parent_path());
  }
  write_file(path_, zstd_compress(fmt::format("{}\n{}\n{}", build_stamp(), run_key_, state), 1));
}

bool ResumeFile::remove() const {
  std::error_code ignored;
  return fs::remove(path_, ignored);
}

}  // namespace warpglass::cli
