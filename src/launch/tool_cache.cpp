#include "launch/tool_cache.h"

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/zstd.h"

namespace warpglass {

CachedOutput::CachedOutput(const char* kind, std::string_view extension, const Path& tool, const std::string& input)
    : input_(input) {
  if (const std::optional<Path> folder = cache_limit_bytes() != 0 ? writable_cache_folder(kind) : std::nullopt)
    file_ = cached_file(*folder, file_stamp(tool) + input, extension);
}

// The file holds the input before the output, since a hash alone might collide.
std::optional<std::string> CachedOutput::load() const {
  if (!file_) return std::nullopt;
  try {
    const std::string content = read_zstd_file(*file_);
    if (!content.starts_with(input_)) return std::nullopt;
    note_use_of(*file_);
    return content.substr(input_.size());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string CachedOutput::load_or(const std::function<std::string()>& make) const {
  constexpr uint64_t kMostBytesOfKind = 256 << 20;
  if (std::optional<std::string> kept = load()) return std::move(*kept);
  std::string output = make();
  if (!file_) return output;
  try {
    const std::string packed = zstd_compress(input_ + output);
    write_file(*file_, packed);
    count_cached_file(*file_, packed.size(), std::min(cache_limit_bytes(), kMostBytesOfKind));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a full disk only turns the cache off
  }
  return output;
}

}  // namespace warpglass
