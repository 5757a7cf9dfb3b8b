#include "base/environment.h"

#include <unistd.h>

#include <cstdlib>

namespace warpglass {

std::string environment_value(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void prepend_to_search_path(const char* name, const Path& folder) {
  const std::string others = environment_value(name);
  setenv(name, (others.empty() ? folder.string() : folder.string() + ':' + others).c_str(), 1);
}

bool is_executable_file(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace warpglass
