// The user's cache: where it is, and keeping it within its limit.
#pragma once

#include <optional>

#include "base/files.h"

namespace warpglass {

// A folder of that name in WARPGLASS_CACHE_DIR, or in warpglass/ of the user's cache; empty if there is neither.
Path cache_folder(const char* name);
// The same, made if need be; none if it cannot be written.
std::optional<Path> writable_cache_folder(const char* name);

// WARPGLASS_CACHE_MB. Throws InputError if that is no number.
uint64_t cache_limit_bytes();

// Changes when the file does.
std::string file_stamp(const Path& file);
// Differs between builds, whose traces and saved states may differ too.
std::string build_stamp();

// Where the file for `key` belongs.
Path cached_file(const Path& folder, const std::string& key, std::string_view extension);
void note_use_of(const Path& cached);
// Counts a new file, and removes the least recently used ones of its kind once they pass their limit. It lists the
// folder only then, when the limit has changed, and once a day.
void count_cached_file(const Path& cached, uint64_t bytes, uint64_t most_bytes);

}  // namespace warpglass
