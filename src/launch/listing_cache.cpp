#include "launch/listing_cache.h"

#include <future>

#include "base/error.h"
#include "launch/nvdisasm.h"
#include "launch/tool_cache.h"

namespace warpglass {
namespace {

CachedOutput cached_listing(const std::string& code) { return {"listings", ".wglisting", find_nvdisasm(), code}; }

std::string load_or_disassemble(const std::string& code) {
  return cached_listing(code).load_or([&] { return disassemble(code); });
}

}  // namespace

std::string ListingCache::listing_of(const std::string& code,
                                     const std::function<std::vector<std::string>()>& likely_next) {
  if (auto ready = ahead_.extract(code)) return std::move(ready.mapped());
  if (std::optional<std::string> listing = cached_listing(code).load()) return std::move(*listing);

  std::map<std::string, std::future<std::string>> others;
  for (const std::string& other : likely_next()) {
    if (other == code || others.contains(other) || ahead_.contains(other)) continue;
    others[other] = std::async(std::launch::async, load_or_disassemble, other);
  }
  std::string listing = load_or_disassemble(code);
  for (auto& [other, result] : others) {
    try {
      ahead_[other] = result.get();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is reported if that kernel is ever wanted
    }
  }
  return listing;
}

}  // namespace warpglass
