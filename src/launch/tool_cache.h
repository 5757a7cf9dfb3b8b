#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/files.h"

namespace warpglass {

// What a slow tool made of an input, kept in the user's cache.
class CachedOutput {
 public:
  // `kind` names the cache's folder. The input must outlive this.
  CachedOutput(const char* kind, std::string_view extension, const Path& tool, const std::string& input);

  std::optional<std::string> load() const;
  // What load() gives, or else what `make` does, which is then kept.
  std::string load_or(const std::function<std::string()>& make) const;

 private:
  const std::string& input_;
  std::optional<Path> file_;
};

}  // namespace warpglass
