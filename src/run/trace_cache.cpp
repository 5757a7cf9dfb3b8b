#include "run/trace_cache.h"

#include <atomic>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/text.h"
#include "base/write_error.h"
#include "emu/observed_run.h"
#include "gpu/occupancy.h"
#include "launch/memory_stream.h"
#include "lean/lean_emulation.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<TraceFile> open_cached(const Path& path, const GpuConfig& gpu) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return nullptr;
  try {
    auto trace = std::make_unique<TraceFile>(path);
    if (!suits(trace->info(), gpu)) return nullptr;
    note_use_of(path);
    return trace;
  } catch (const InputError&) {
    return nullptr;
  }
}

std::unique_ptr<TraceFile> make_trace(const LaunchInput& input, const GpuConfig& gpu, const Path& file, int threads,
                                      const ProgressCallback& progress) {
  if (!input.is_snapshot()) return std::make_unique<TraceFile>(input.provide_trace(file));
  Snapshot snapshot = (input.*input.loader_for_trace())();
  const GpuConfig share = share_of(gpu, snapshot.header);
  const EmulationOptions options = {
      .threads = threads, .trace_path = file, .needs_output = false, .progress = progress};
  std::optional<TraceInfo> written;
  if (input.is_lean()) {
    trace_lean_launch(std::move(snapshot), share, options);
  } else if (const std::optional<Path> folder = input.snapshot_folder()) {
    SnapshotMemory memory(*folder, snapshot);
    emu::emulate_probed(snapshot, share, options,
                        {.written = &written,
                         .read_regions = std::bind_front(&SnapshotMemory::read, &memory),
                         .finish_reading = std::bind_front(&SnapshotMemory::finish, &memory)});
  } else {
    emu::emulate_probed(snapshot, share, options, {.written = &written, .read_regions = input.open_regions(snapshot)});
  }
  return std::make_unique<TraceFile>(file, std::move(written));
}

}  // namespace

bool suits(const TraceInfo& trace, const GpuConfig& whole_gpu) {
  if (!trace.residency) return true;
  const GpuConfig gpu = share_of(whole_gpu, trace.header);
  const Occupancy occupancy = compute_occupancy(gpu, trace.header.shape);
  return *trace.residency ==
         Residency{static_cast<uint32_t>(*gpu.chip.sms), occupancy.blocks_per_sm, occupancy.resident_clusters};
}

TraceCache::TraceCache() : most_bytes_(cache_limit_bytes()) {
  if (most_bytes_ != 0) folder_ = writable_cache_folder("traces");
}

std::optional<Path> TraceCache::cached_path(const LaunchInput& input, const GpuConfig& gpu) const {
  if (!folder_ || !input.fingerprint) return std::nullopt;
  const std::string key = fmt::format("{} {} {}", input.fingerprint(), *gpu.chip.sms, build_stamp());
  return cached_file(*folder_, key, kTraceExtension);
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
      if (error) {
        fs::remove(fresh, error);
      } else {
        count_cached_file(*cached, bytes, most_bytes_);
      }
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
