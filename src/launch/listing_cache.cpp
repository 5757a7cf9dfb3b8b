#include "launch/listing_cache.h"

#include <future>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/zstd.h"
#include "launch/nvdisasm.h"

namespace warpglass {
namespace {

constexpr const char* kListingExtension = ".wglisting";
constexpr uint64_t kMostListingBytes = 256 << 20;

std::optional<Path> file_for(const std::string& code) {
  const std::optional<Path> folder = cache_limit_bytes() != 0 ? writable_cache_folder("listings") : std::nullopt;
  if (!folder) return std::nullopt;
  return cached_file(*folder, file_stamp(find_nvdisasm()) + code, kListingExtension);
}

// The file holds the code before its listing, since a hash alone might collide.
std::optional<std::string> load(const std::optional<Path>& file, const std::string& code) {
  if (!file) return std::nullopt;
  try {
    const std::string content = read_zstd_file(*file);
    if (!content.starts_with(code)) return std::nullopt;
    note_use_of(*file);
    return content.substr(code.size());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string disassemble_and_keep(const std::optional<Path>& file, const std::string& code) {
  std::string listing = disassemble(code);
  if (!file) return listing;
  try {
    const std::string packed = zstd_compress(code + listing);
    write_file(*file, packed);
    count_cached_file(*file, packed.size(), std::min(cache_limit_bytes(), kMostListingBytes));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a full disk only turns the cache off
  }
  return listing;
}

}  // namespace

std::string ListingCache::listing_of(const std::string& code,
                                     const std::function<std::vector<std::string>()>& likely_next) {
  if (auto ready = ahead_.extract(code)) return std::move(ready.mapped());
  const std::optional<Path> file = file_for(code);
  if (std::optional<std::string> listing = load(file, code)) return std::move(*listing);

  std::map<std::string, std::future<std::string>> others;
  for (const std::string& other : likely_next()) {
    if (other == code || others.contains(other) || ahead_.contains(other)) continue;
    others[other] = std::async(std::launch::async, [other, kept = file_for(other)] {
      const std::optional<std::string> listing = load(kept, other);
      return listing ? *listing : disassemble_and_keep(kept, other);
    });
  }
  std::string listing = disassemble_and_keep(file, code);
  for (auto& [other, result] : others) {
    try {
      ahead_[other] = result.get();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is reported if that kernel is ever wanted
    }
  }
  return listing;
}

}  // namespace warpglass
