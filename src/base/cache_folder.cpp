#include "base/cache_folder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kDay(24);
constexpr int64_t kDefaultCacheMb = 4096;

// The folder may be one that the user keeps traces in, so only files with names like ours are ever removed.
bool is_cached_file(const Path& path, const Path& extension) {
  const std::string stem = path.stem();
  return path.extension() == extension && stem.size() == 16 && parse_hex(stem);
}

bool is_unfinished_file(const Path& path) {
  const std::string name = path.filename();
  return (name.starts_with("warpglass-") && name.ends_with(".new")) ||
         (name.starts_with(".warpglass-") && name.ends_with(".partial"));
}

// Returns the bytes that stay. A tenth of the limit is left free, so that listings are rare.
uint64_t trim_folder(const Path& folder, const Path& extension, uint64_t most_bytes) {
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, uint64_t, Path>> files;
  uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::file_time_type used = entry.last_write_time(ignored);
    const uint64_t bytes = entry.file_size(ignored);
    if (ignored) continue;
    if (is_cached_file(entry.path(), extension)) {
      files.emplace_back(used, bytes, entry.path());
      total += bytes;
    } else if (is_unfinished_file(entry.path()) && fs::file_time_type::clock::now() - used > kDay) {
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

uint64_t cache_limit_bytes() {
  const std::string limit = environment_value("WARPGLASS_CACHE_MB");
  const std::optional<int64_t> megabytes = limit.empty() ? kDefaultCacheMb : parse_integer(limit);
  if (!megabytes || *megabytes < 0 || *megabytes > INT32_MAX)
    throw InputError("WARPGLASS_CACHE_MB must be a whole number, not '{}'", limit);
  return *megabytes << 20;
}

std::string file_stamp(const Path& file) {
  std::error_code ignored;
  return fmt::format("{} {}", fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

std::string build_stamp() {
  static const std::string stamp = [] {
    Dl_info library = {};
    dladdr(reinterpret_cast<void*>(&build_stamp), &library);
    const bool is_library = library.dli_fname != nullptr && std::string_view(library.dli_fname).ends_with(".so");
    return file_stamp(is_library ? library.dli_fname : "/proc/self/exe");
  }();
  return stamp;
}

Path cached_file(const Path& folder, const std::string& key, std::string_view extension) {
  return folder / fmt::format("{:016x}{}", std::hash<std::string>()(key), extension);
}

void note_use_of(const Path& cached) {
  std::error_code ignored;
  fs::last_write_time(cached, fs::file_time_type::clock::now(), ignored);
}

void count_cached_file(const Path& cached, uint64_t bytes, uint64_t most_bytes) {
  struct Tally {
    uint64_t bytes = 0;
    uint64_t limit = 0;
    fs::file_time_type listed_at = fs::file_time_type::min();
  } tally;
  const Path folder = cached.parent_path();
  const Path tally_file = folder.parent_path() / (".warpglass-tally-" + folder.filename().string());
  const int file = open(tally_file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  flock(file, LOCK_EX);
  if (pread(file, &tally, sizeof tally, 0) != sizeof tally) tally = {};
  const fs::file_time_type now = fs::file_time_type::clock::now();
  tally.bytes += bytes;
  if (tally.bytes > most_bytes || tally.limit != most_bytes || tally.listed_at < now - kDay)
    tally = {trim_folder(folder, cached.extension(), most_bytes), most_bytes, now};
  std::ignore = pwrite(file, &tally, sizeof tally, 0);
  close(file);
}

}  // namespace warpglass
