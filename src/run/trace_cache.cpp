#include "run/trace_cache.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "emu/emulator.h"
#include "gpu/occupancy.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDefaultCacheMb = 4096;

std::optional<Path> writable_cache_folder() {
  Path folder = environment_value("WARPGLASS_CACHE_DIR");
  if (folder.empty() && !environment_value("XDG_CACHE_HOME").empty())
    folder = Path(environment_value("XDG_CACHE_HOME")) / "warpglass";
  if (folder.empty() && !environment_value("HOME").empty())
    folder = Path(environment_value("HOME")) / ".cache/warpglass";
  if (folder.empty()) return std::nullopt;
  folder /= "traces";
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0 ? std::optional(folder) : std::nullopt;
}

// The folder may be one that the user keeps traces in, so only files with names like ours are ever removed.
bool is_cached_trace(const Path& path) {
  const std::string stem = path.stem();
  return path.extension() == kTraceExtension && stem.size() == 16 && parse_hex(stem);
}

bool is_unfinished_trace(const Path& path) {
  const std::string name = path.filename();
  return (name.starts_with("warpglass-") && name.ends_with(".new")) ||
         (name.starts_with(".warpglass-") && name.ends_with(".partial"));
}

// Another build may emulate differently, so its traces are not ours.
std::string build_stamp() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&build_stamp), &library);
  const bool is_library = library.dli_fname != nullptr && std::string_view(library.dli_fname).ends_with(".so");
  const Path binary = is_library ? library.dli_fname : "/proc/self/exe";
  std::error_code ignored;
  return fmt::format("{} {}", fs::file_size(binary, ignored),
                     fs::last_write_time(binary, ignored).time_since_epoch().count());
}

std::unique_ptr<TraceFile> open_cached(const Path& path, const GpuConfig& gpu) {
  try {
    auto trace = std::make_unique<TraceFile>(path);
    if (!suits(trace->info(), gpu)) return nullptr;
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return trace;
  } catch (const InputError&) {
    return nullptr;
  }
}

}  // namespace

bool suits(const TraceInfo& trace, const GpuConfig& whole_gpu) {
  const GpuConfig gpu = share_of(whole_gpu, trace.header.sms);
  const Occupancy occupancy = compute_occupancy(gpu, trace.header.shape);
  return !trace.residency || *trace.residency == Residency{static_cast<uint32_t>(*gpu.chip.sms),
                                                           occupancy.blocks_per_sm, occupancy.resident_clusters};
}

TraceCache::TraceCache() {
  const std::string limit = environment_value("WARPGLASS_CACHE_MB");
  const std::optional<int64_t> megabytes = limit.empty() ? kDefaultCacheMb : parse_integer(limit);
  if (!megabytes || *megabytes < 0 || *megabytes > INT32_MAX)
    throw InputError("WARPGLASS_CACHE_MB must be a whole number, not '{}'", limit);
  most_bytes_ = *megabytes << 20;
  if (most_bytes_ != 0) folder_ = writable_cache_folder();
}

std::optional<Path> TraceCache::cached_path(const LaunchInput& input, const GpuConfig& gpu) const {
  if (!folder_ || !input.fingerprint) return std::nullopt;
  const std::string key = fmt::format("{} {} {}", input.fingerprint(), *gpu.chip.sms, build_stamp());
  return *folder_ / fmt::format("{:016x}{}", std::hash<std::string>()(key), kTraceExtension);
}

bool TraceCache::forget(const LaunchInput& input, const GpuConfig& gpu) const {
  const std::optional<Path> cached = cached_path(input, gpu);
  std::error_code ignored;
  return cached && fs::remove(*cached, ignored);
}

Path TraceCache::scratch_file() const {
  static std::atomic<unsigned> serial;
  return scratch_.path() / fmt::format("{}{}", serial++, kTraceExtension);
}

std::unique_ptr<TraceFile> TraceCache::trace_of(const LaunchInput& input, const GpuConfig& gpu, int threads,
                                                const ProgressCallback& progress) const {
  const std::optional<Path> cached = cached_path(input, gpu);
  if (std::unique_ptr<TraceFile> trace = cached ? open_cached(*cached, gpu) : nullptr) return trace;
  // Under a name of its own until it is open, since another run may replace or remove the cached file at any time.
  const Path fresh =
      cached ? *folder_ / fmt::format("{}-{}.new", scratch_.path().filename().string(), scratch_file().stem().string())
             : scratch_file();
  Path path = fresh;
  if (input.is_snapshot()) {
    Snapshot snapshot = input.load_snapshot();
    emulate(snapshot, share_of(gpu, snapshot.header.sms),
            {.threads = threads, .trace_path = fresh, .needs_output = false, .progress = progress});
  } else {
    path = input.provide_trace(fresh);
  }
  auto trace = std::make_unique<TraceFile>(path);
  std::error_code ignored;
  if (cached) {
    fs::rename(fresh, *cached, ignored);
    trim();
  }
  fs::remove(fresh, ignored);
  return trace;
}

void TraceCache::trim() const {
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, uint64_t, Path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(*folder_, ignored)) {
    const fs::file_time_type used = entry.last_write_time(ignored);
    const uint64_t bytes = entry.file_size(ignored);
    if (ignored) continue;
    if (is_cached_trace(entry.path())) {
      files.emplace_back(used, bytes, entry.path());
    } else if (is_unfinished_trace(entry.path()) && fs::file_time_type::clock::now() - used > std::chrono::hours(24)) {
      fs::remove(entry.path(), ignored);  // left by a run that was killed
    }
  }
  std::sort(files.rbegin(), files.rend());
  uint64_t kept = 0;
  for (const auto& [used, bytes, path] : files) {
    if ((kept += bytes) > most_bytes_) fs::remove(path, ignored);
  }
}

}  // namespace warpglass
