// The process's environment variables, and the programs that they lead to.
#pragma once

#include "base/files.h"

namespace warpglass {

// Empty if it is not set.
std::string environment_value(const char* name);

// Puts the folder first in a list such as PYTHONPATH.
void prepend_to_search_path(const char* name, const Path& folder);

bool is_executable_file(const Path& path);

}  // namespace warpglass
