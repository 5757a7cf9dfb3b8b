#include "run/inputs.h"

#include <cstring>

#include <algorithm>
#include <set>

#include "accelsim/native/import.h"
#include "base/error.h"
#include "base/staged_folder.h"
#include "base/text.h"
#include "launch/capture_file.h"
#include "launch/lean_launch.h"
#include "trace/trace_reader.h"
#include "trace/trace_writer.h"
#include "workload/streams.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestFolder = 3;

std::string hash_files(std::initializer_list<Path> paths) {
  constexpr uint64_t kPieceBytes = 1 << 20;
  std::string hashes;
  std::string piece;
  for (const Path& path : paths) {
    const RandomAccessFile file(path);
    for (uint64_t offset = 0; offset < file.size(); offset += kPieceBytes) {
      file.read(offset, std::min(kPieceBytes, file.size() - offset), piece);
      hashes += fmt::format("{:016x}", std::hash<std::string>()(piece));
    }
  }
  return hashes;
}

struct StoredSnapshot {
  Snapshot operator()() const { return read_snapshot(folder); }

  Path folder;
};

LaunchInput snapshot_input(const Path& folder) {
  require_whole_folder(folder);
  return {.label = folder,
          .load_header = [=] { return read_snapshot(folder, WithMemory::no).header; },
          .load_snapshot = StoredSnapshot{folder},
          .load_gpu_result = [=](const Snapshot& snapshot) { return read_gpu_result(folder, snapshot); },
          .fingerprint =
              [=] {
                return hash_files({folder / "launch.json", folder / "code.sass.zst", folder / "before.bin.zst"});
              },
          .load_without_memory = [=] { return read_snapshot(folder, WithMemory::no); }};
}

std::vector<AddressRange> touched_memory(const CaptureReader& capture, size_t index) {
  const std::vector<Region> saved = capture.description(index).regions;
  std::vector<AddressRange> ranges(saved.begin(), saved.end());
  if (const std::shared_ptr<const LaunchWork>& work = capture.work(index)) {
    ranges.insert(ranges.end(), work->read.begin(), work->read.end());
    ranges.insert(ranges.end(), work->written.begin(), work->written.end());
  }
  return ranges;
}

struct CapturedSnapshot {
  Snapshot operator()() const { return capture->snapshot(index); }

  std::shared_ptr<const CaptureReader> capture;
  size_t index;
};

LaunchInput captured_input(const std::shared_ptr<const CaptureReader>& capture, size_t index) {
  LaunchInput input = {.label = capture->label(index),
                       .load_header = [=] { return capture->description(index).header; },
                       .load_snapshot = CapturedSnapshot{capture, index},
                       .load_gpu_result = [=](const Snapshot& snapshot) -> std::optional<GpuResult> {
                         if (capture->note(index).check == kMadeWithoutGpu) return std::nullopt;
                         return capture->gpu_result(index, snapshot);
                       },
                       .fingerprint = [=] { return capture->fingerprint(index); },
                       .names = capture->names(index),
                       .load_without_memory = [=] { return capture->snapshot(index, WithMemory::no); },
                       .load_lean_part =
                           [=] {
                             const CaptureNote& note = capture->note(index);
                             if (note.check == kNotEmulated && capture->work(index)->instructions == 0)
                               throw KernelError("it could not be emulated when it was captured: {}", note.detail);
                             return capture->saved_part(index);
                           },
                       .work = capture->work(index)};
  if (capture->note(index).check != kMadeWithoutGpu)
    input.load_touched_memory = [=] { return touched_memory(*capture, index); };
  return input;
}

LaunchInput trace_input(const Path& file) {
  return {.label = file,
          .load_header = [=] { return TraceFile(file).info().header; },
          .provide_trace = [=](const Path&) { return file; }};
}

LaunchInput accel_sim_input(const accelsim::ListedKernel& kernel) {
  const auto import_to = [=](const Path& scratch_file) {
    for (const std::string& note : accelsim::import_kernel(kernel, scratch_file))
      fmt::print(stderr, "note: {}: {}\n", kernel.path.string(), note);
    return scratch_file;
  };
  return {.label = kernel.path,
          .load_header = [=] { return accelsim::read_header_of(kernel); },
          .provide_trace = import_to};
}

// Name order, with numbers by value: 9 comes before 10.
std::vector<Path> sorted_entries(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries(fs::directory_iterator(folder, error), fs::directory_iterator{});
  if (error) throw InputError("cannot read {}: {}", folder.string(), error.message());
  std::erase_if(entries, [](const Path& entry) { return entry.filename().string().starts_with('.'); });
  std::sort(entries.begin(), entries.end(),
            [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return entries;
}

class InputFinder {
 public:
  void collect(const Path& path, int depth) {
    require_whole_folder(path);
    if ((depth == 0 || fs::is_directory(path)) && !is_snapshot(path) && accelsim::is_accel_sim_input(path)) {
      for (const accelsim::ListedKernel& kernel : accelsim::find_kernels(path).kernels) {
        add(accel_sim_input(kernel));
        found_.files.push_back(kernel.path);
      }
      add_kernel_lists(path);
    } else if (!fs::is_directory(path)) {
      if (path.extension() == kTraceExtension || (depth == 0 && is_trace_file(path))) {
        add(trace_input(path));
        found_.files.push_back(path);
      }
      if (depth == 0 && path.filename() == "launch.json") add_snapshot(path.parent_path());
    } else if (is_snapshot(path) || fs::exists(path / "code.sass.zst")) {
      add_snapshot(path);
    } else if (is_capture(path)) {
      add_capture(path);
    } else if (depth < kDeepestFolder) {
      add_omissions(path);
      for (const Path& entry : sorted_entries(path)) collect(entry, depth + 1);
    }
  }

  RunInput finish() {
    append_loose_launches();
    if (captures_ > 1)
      found_.notes.push_back(fmt::format("The {} captures are timed one after another, on one GPU.", captures_));
    if (approximated_ != 0) {
      found_.notes.push_back(
          fmt::format("{} launches depend on large arrays for which the lean capture holds substitutes.",
                      with_commas(approximated_)));
    }
    if (lacks_order_ && found_.launches.size() > 1) {
      found_.notes.emplace_back(
          "The input holds only launches: they are timed one after another, and copies and memsets are left out.");
    }
    return std::move(found_);
  }

 private:
  void add(LaunchInput launch) {
    found_.launches.push_back(std::move(launch));
    lacks_order_ = true;
  }

  void add_snapshot(const Path& folder) {
    add(snapshot_input(folder));
    for (const char* name : {"launch.json", "code.sass.zst", "before.bin.zst", "after.bin.zst"})
      found_.files.push_back(folder / name);
  }

  void add_kernel_lists(const Path& path) {
    if (!fs::is_directory(path)) return found_.files.push_back(path);
    for (const Path& entry : sorted_entries(path)) {
      if (entry.filename() == "traces" || entry.filename().string().starts_with("kernelslist")) add_kernel_lists(entry);
    }
  }

  void append_loose_launches() {
    append(found_.workload, launches_on_one_stream(found_.launches.size() - ordered_), ordered_);
    ordered_ = found_.launches.size();
  }

  void add_capture(const Path& folder) {
    const auto capture = std::make_shared<const CaptureReader>(folder);
    append_loose_launches();
    append(found_.workload, capture->workload(), ordered_);
    for (size_t index = 0; index < capture->size(); ++index) found_.launches.push_back(captured_input(capture, index));
    ordered_ = found_.launches.size();
    lacks_order_ |= !capture->records_order();
    ++captures_;
    approximated_ += capture->approximated();
    found_.files.insert(found_.files.end(), {folder / kCaptureIndexName, folder / kCapturePagesName});
    add_omissions(folder / "..");
  }

  void add_omissions(const Path& process) {
    if (!processes_.insert(fs::weakly_canonical(process)).second) return;
    found_.files.push_back(process / kCaptureSummaryName);
    for (const auto& [what, count] : read_omissions(process)) found_.workload.omissions[what] += count;
  }

  RunInput found_;
  size_t ordered_ = 0;  // the launches that have their nodes
  size_t captures_ = 0;
  size_t approximated_ = 0;
  bool lacks_order_ = false;
  std::set<Path> processes_;
};

}  // namespace

bool LaunchInput::reads_on_demand() const { return !is_lean() && load_snapshot.target<CapturedSnapshot>() != nullptr; }

std::optional<Path> LaunchInput::snapshot_folder() const {
  const StoredSnapshot* const stored = load_snapshot.target<StoredSnapshot>();
  return stored != nullptr && !is_lean() ? std::optional(stored->folder) : std::nullopt;
}

RegionReader LaunchInput::open_regions(const Snapshot& snapshot) const {
  if (!reads_on_demand()) return nullptr;
  const CapturedSnapshot& source = *load_snapshot.target<CapturedSnapshot>();
  return source.capture->open_regions(source.index, snapshot);
}

std::string LaunchInput::naming_it(const std::string& message) const {
  return message.find(label) != std::string::npos ? message : label + ": " + message;
}

bool RunInput::is_lean() const { return std::ranges::all_of(launches, &LaunchInput::is_lean) && !launches.empty(); }

RunInput find_workload(const Path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    throw InputError("cannot read {}: {}", path.string(), error ? error.message() : "No such file or directory");
  }
  InputFinder finder;
  finder.collect(path, 0);
  RunInput found = finder.finish();
  if (found.workload.nodes.empty())
    throw InputError("{} is not a snapshot, a capture or a trace, and holds none", path.string());
  return found;
}

std::vector<LaunchInput> find_inputs(const Path& path) {
  RunInput found = find_workload(path);
  if (found.launches.empty()) throw InputError("{} holds copies or memsets, but no launch", path.string());
  return std::move(found.launches);
}

}  // namespace warpglass
