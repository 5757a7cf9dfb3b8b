#include "run/inputs.h"

#include <cstring>

#include <algorithm>

#include "accelsim/native/import.h"
#include "base/error.h"
#include "base/staged_folder.h"
#include "launch/capture_file.h"
#include "trace/trace_reader.h"
#include "trace/trace_writer.h"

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

LaunchInput snapshot_input(const Path& folder) {
  require_whole_folder(folder);
  return {.label = folder,
          .load_header = [=] { return read_snapshot(folder, WithMemory::no).header; },
          .load_snapshot = [=] { return read_snapshot(folder); },
          .load_gpu_result = [=](const Snapshot& snapshot) { return read_gpu_result(folder, snapshot); },
          .fingerprint =
              [=] {
                return hash_files({folder / "launch.json", folder / "code.sass.zst", folder / "before.bin.zst"});
              }};
}

void add_capture_inputs(const Path& folder, std::vector<LaunchInput>& inputs) {
  const auto capture = std::make_shared<const CaptureReader>(folder);
  for (size_t index = 0; index < capture->size(); ++index) {
    inputs.push_back({.label = capture->label(index),
                      .load_header = [=] { return capture->snapshot(index, WithMemory::no).header; },
                      .load_snapshot = [=] { return capture->snapshot(index); },
                      .load_gpu_result = [=](const Snapshot& snapshot) { return capture->gpu_result(index, snapshot); },
                      .fingerprint = [=] { return capture->fingerprint(index); }});
  }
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

void collect(const Path& path, int depth, std::vector<LaunchInput>& inputs) {
  require_whole_folder(path);
  if ((depth == 0 || fs::is_directory(path)) && !is_snapshot(path) && accelsim::is_accel_sim_input(path)) {
    for (const accelsim::ListedKernel& kernel : accelsim::find_kernels(path).kernels)
      inputs.push_back(accel_sim_input(kernel));
  } else if (!fs::is_directory(path)) {
    if (path.extension() == kTraceExtension || (depth == 0 && is_trace_file(path))) inputs.push_back(trace_input(path));
    if (depth == 0 && path.filename() == "launch.json") inputs.push_back(snapshot_input(path.parent_path()));
  } else if (is_snapshot(path) || fs::exists(path / "code.sass.zst")) {
    inputs.push_back(snapshot_input(path));
  } else if (is_capture(path)) {
    add_capture_inputs(path, inputs);
  } else if (depth < kDeepestFolder) {
    for (const Path& entry : sorted_entries(path)) collect(entry, depth + 1, inputs);
  }
}

}  // namespace

std::string LaunchInput::naming_it(const std::string& message) const {
  return message.find(label) != std::string::npos ? message : label + ": " + message;
}

std::vector<LaunchInput> find_inputs(const Path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    throw InputError("cannot read {}: {}", path.string(), error ? error.message() : "No such file or directory");
  }
  std::vector<LaunchInput> inputs;
  collect(path, 0, inputs);
  if (inputs.empty()) throw InputError("{} is not a snapshot, a capture or a trace, and holds none", path.string());
  return inputs;
}

}  // namespace warpglass
