// The user's cache: where it is, and keeping it within its limit.
#pragma once

#include <optional>

#include "base/files.h"

namespace warpglass {

// A folder of that name in WARPGLASS_CACHE_DIR, or in warpglass/ of the user's cache; empty if there is neither.
Path cache_folder(const char* name);
// The same, made if need be; none if it cannot be written.
std::optional<Path> writable_cache_folder(const char* name);

// Differs between builds, whose traces and saved states may differ too.
std::string build_stamp();

// Counts a new trace, and removes the least recently used ones once the folder passes its limit. It lists the folder
// only then, when the limit has changed, and once a day.
void count_cached_trace(const Path& folder, uint64_t bytes, uint64_t most_bytes);

}  // namespace warpglass
