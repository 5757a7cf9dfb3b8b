#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/selection.h"
#include "capture/summary.h"
#include "cli/command.h"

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
    arguments.number("--launch", number_, 1, INT64_MAX, "The launch's number; without it, the launches are listed");
    arguments.option("-o,--output", "FOLDER", folder_, "Where its snapshot goes");
  }

  ExitStatus run() override {
    if ((number_ == 0) != folder_.empty()) throw InputError("--launch and --output go together");
    const bool holds_capture = !folder_.empty() && (is_capture(folder_) || !process_folders(folder_).empty() ||
                                                    std::filesystem::exists(Path(folder_) / kCaptureSummaryName));
    if (holds_capture)
      throw InputError("{} holds a capture, which a snapshot there would hide; name a new folder", folder_);
    std::vector<CaptureReader> readers;
    for (const Path& folder : capture_folders(capture_)) readers.emplace_back(folder);
    if (number_ == 0) {
      list(readers);
    } else {
      extract(readers);
    }
    return ExitStatus::done;
  }

 private:
  static void list(const std::vector<CaptureReader>& readers) {
    for (const CaptureReader& reader : readers) {
      for (size_t index = 0; index < reader.size(); ++index) {
        const LaunchHeader header = reader.description(index).header;
        fmt::print("{}\t{}\t{}\t{}\n", printable(reader.label(index)), printable(reader.note(index).check),
                   printable(plain_kernel_name(header.kernel)), printable(header.tag));
      }
    }
  }

  void extract(const std::vector<CaptureReader>& readers) const {
    const CaptureReader* found = nullptr;
    size_t position = 0;
    for (const CaptureReader& reader : readers) {
      for (size_t index = 0; index < reader.size(); ++index) {
        if (reader.note(index).number != static_cast<uint64_t>(number_)) continue;
        if (found != nullptr) {
          throw InputError("both {} and {} have that number; name the folder of one process", found->label(position),
                           reader.label(index));
        }
        found = &reader;
        position = index;
      }
    }
    if (found == nullptr)
      throw InputError("{} has no launch {}; leave out --launch and --output for a list", capture_, number_);
    const Snapshot snapshot = found->snapshot(position);
    const GpuResult result = found->gpu_result(position, snapshot);
    write_snapshot(folder_, snapshot, &result);
  }

  std::string capture_;
  int64_t number_ = 0;
  std::string folder_;
};

const bool extract_registered =
    register_command<ExtractCommand>("extract", "List a capture's launches, or write one as a snapshot of its own");

}  // namespace
}  // namespace warpglass::cli
