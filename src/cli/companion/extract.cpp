#include <algorithm>

#include "base/error.h"
#include "base/kernel_names.h"
#include "base/text.h"
#include "capture/summary.h"
#include "cli/command.h"
#include "launch/capture_file.h"
#include "workload/filter.h"

namespace warpglass::cli {
namespace {

// The folders of each process and GPU at or below `path`.
std::vector<Path> capture_folders(const Path& path) {
  std::vector<Path> folders;
  if (is_capture(path)) return {path};
  std::vector<Path> processes = process_folders(path);
  if (processes.empty()) processes = {path};
  for (const Path& process : processes) {
    std::error_code ignored;
    const size_t earlier = folders.size();
    for (const auto& entry : std::filesystem::directory_iterator(process, ignored)) {
      if (is_capture(entry.path())) folders.push_back(entry.path());
    }
    std::sort(folders.begin() + static_cast<std::ptrdiff_t>(earlier), folders.end());
  }
  if (folders.empty()) throw InputError("{} is not a capture, and holds none", path.string());
  return folders;
}

class ExtractCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("CAPTURE", capture_, "A capture, or the folder of one process or GPU in it");
    arguments.launch_filter(kernels_);
    arguments.number("--launch", number_, 1, INT64_MAX, "");
    arguments.option("-o,--output", "FOLDER", folder_,
                     "Write the one chosen launch there; without it, they are listed");
  }

  ExitStatus run() override {
    if (number_ != 0 && folder_.empty()) throw InputError("--launch and --output go together");
    const bool holds_capture = !folder_.empty() && (is_capture(folder_) || !process_folders(folder_).empty() ||
                                                    std::filesystem::exists(Path(folder_) / kCaptureSummaryName));
    if (holds_capture)
      throw InputError("{} holds a capture, which a snapshot there would hide; name a new folder", folder_);
    std::vector<CaptureReader> readers;
    for (const Path& folder : capture_folders(capture_)) readers.emplace_back(folder);
    const std::vector<Chosen> chosen = choose(readers);
    folder_.empty() ? list(chosen) : extract(chosen);
    return ExitStatus::done;
  }

 private:
  struct Chosen {
    const CaptureReader& reader;
    size_t position;
  };

  std::vector<Chosen> choose(const std::vector<CaptureReader>& readers) const {
    const LaunchFilter filter(kernels_);
    std::vector<Chosen> chosen;
    size_t index = 0;
    for (const CaptureReader& reader : readers) {
      for (size_t position = 0; position < reader.size(); ++position, ++index) {
        if (number_ != 0 && reader.note(position).number != static_cast<uint64_t>(number_)) continue;
        if (filter.takes_index(index) ||
            (filter.needs_header() && filter.takes_header(reader.description(position).header)))
          chosen.push_back({reader, position});
      }
    }
    if (chosen.empty() && number_ != 0)
      throw InputError("{} has no launch {}; leave out --launch and --output for a list", capture_, number_);
    if (chosen.empty() && (!filter.takes_all() || !folder_.empty())) throw no_launch_matches(kernels_, index);
    return chosen;
  }

  static void list(const std::vector<Chosen>& chosen) {
    for (const auto& [reader, position] : chosen) {
      const LaunchHeader header = reader.description(position).header;
      fmt::print("{}\t{}\t{}\t{}\n", printable(reader.label(position)), printable(reader.note(position).check),
                 printable(plain_kernel_name(header.kernel)), printable(header.tag));
    }
  }

  void extract(const std::vector<Chosen>& chosen) const {
    const auto& [reader, position] = chosen[0];
    if (chosen.size() > 1 && number_ != 0) {
      throw InputError("both {} and {} have that number; name the folder of one process", reader.label(position),
                       chosen[1].reader.label(chosen[1].position));
    }
    if (chosen.size() > 1) {
      throw InputError(
          "a snapshot holds one launch, and {} are chosen; give --kernels one index, from `warpglass dump --list`",
          chosen.size());
    }
    const Snapshot snapshot = reader.snapshot(position);
    const GpuResult result = reader.gpu_result(position, snapshot);
    write_snapshot(folder_, snapshot, &result);
  }

  std::string kernels_;
  std::string capture_;
  int64_t number_ = 0;
  std::string folder_;
};

const bool extract_registered = register_command<ExtractCommand>("extract");

}  // namespace
}  // namespace warpglass::cli
