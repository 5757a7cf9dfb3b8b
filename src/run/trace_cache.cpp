#include "run/trace_cache.h"

#include <atomic>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "base/write_error.h"
#include "emu/emulator.h"
#include "gpu/occupancy.h"
#include "run/cache_folder.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDefaultCacheMb = 4096;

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

std::unique_ptr<TraceFile> make_trace(const LaunchInput& input, const GpuConfig& gpu, const Path& file, int threads,
                                      const ProgressCallback& progress) {
  if (!input.is_snapshot()) return std::make_unique<TraceFile>(input.provide_trace(file));
  Snapshot snapshot = input.load_snapshot();
  emulate(snapshot, share_of(gpu, snapshot.header.sms),
          {.threads = threads, .trace_path = file, .needs_output = false, .progress = progress});
  return std::make_unique<TraceFile>(file);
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
  if (most_bytes_ != 0) folder_ = writable_cache_folder("traces");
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
  if (cached && !is_full_) {
    // Under a name of its own until it is open, since another run may replace or remove the cached file at any time.
    const Path fresh =
        *folder_ / fmt::format("{}-{}.new", scratch_.path().filename().string(), scratch_file().stem().string());
    try {
      std::unique_ptr<TraceFile> trace = make_trace(input, gpu, fresh, threads, progress);
      std::error_code error;
      const uint64_t bytes = fs::file_size(fresh, error);
      if (!error) fs::rename(fresh, *cached, error);
      if (!error) count_cached_trace(*folder_, bytes, most_bytes_);
      fs::remove(fresh, error);
      return trace;
    } catch (const WriteError&) {
      is_full_ = true;
    }
  }
  const Path scratch = scratch_file();
  std::unique_ptr<TraceFile> trace = make_trace(input, gpu, scratch, threads, progress);
  std::error_code ignored;
  fs::remove(scratch, ignored);
  return trace;
}

}  // namespace warpglass
