#include "run/cache_folder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kDay(24);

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

// Returns the bytes that stay. A tenth of the limit is left free, so that listings are rare.
uint64_t trim_folder(const Path& folder, uint64_t most_bytes) {
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, uint64_t, Path>> files;
  uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::file_time_type used = entry.last_write_time(ignored);
    const uint64_t bytes = entry.file_size(ignored);
    if (ignored) continue;
    if (is_cached_trace(entry.path())) {
      files.emplace_back(used, bytes, entry.path());
      total += bytes;
    } else if (is_unfinished_trace(entry.path()) && fs::file_time_type::clock::now() - used > kDay) {
      fs::remove(entry.path(), ignored);  // left by a run that was killed
    }
  }
  if (total <= most_bytes) return total;
  std::sort(files.rbegin(), files.rend());
  for (; total > (files.size() > 1 ? most_bytes / 10 * 9 : most_bytes); files.pop_back()) {
    const auto& [used, bytes, path] = files.back();
    fs::remove(path, ignored);
    total -= bytes;
  }
  return total;
}

}  // namespace

Path cache_folder(const char* name) {
  Path folder = environment_value("WARPGLASS_CACHE_DIR");
  if (folder.empty() && !environment_value("XDG_CACHE_HOME").empty())
    folder = Path(environment_value("XDG_CACHE_HOME")) / "warpglass";
  if (folder.empty() && !environment_value("HOME").empty())
    folder = Path(environment_value("HOME")) / ".cache/warpglass";
  return folder.empty() ? folder : folder / name;
}

std::optional<Path> writable_cache_folder(const char* name) {
  const Path folder = cache_folder(name);
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0 ? std::optional(folder) : std::nullopt;
}

std::string build_stamp() {
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&build_stamp), &library);
  const bool is_library = library.dli_fname != nullptr && std::string_view(library.dli_fname).ends_with(".so");
  const Path binary = is_library ? library.dli_fname : "/proc/self/exe";
  std::error_code ignored;
  return fmt::format("{} {}", fs::file_size(binary, ignored),
                     fs::last_write_time(binary, ignored).time_since_epoch().count());
}

void count_cached_trace(const Path& folder, uint64_t bytes, uint64_t most_bytes) {
  struct Tally {
    uint64_t bytes = 0;
    uint64_t limit = 0;
    fs::file_time_type listed_at = fs::file_time_type::min();
  } tally;
  const int file =
      open((folder.parent_path() / ".warpglass-tally").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  flock(file, LOCK_EX);
  if (pread(file, &tally, sizeof tally, 0) != sizeof tally) tally = {};
  const fs::file_time_type now = fs::file_time_type::clock::now();
  tally.bytes += bytes;
  if (tally.bytes > most_bytes || tally.limit != most_bytes || tally.listed_at < now - kDay)
    tally = {trim_folder(folder, most_bytes), most_bytes, now};
  std::ignore = pwrite(file, &tally, sizeof tally, 0);
  close(file);
}

}  // namespace warpglass
