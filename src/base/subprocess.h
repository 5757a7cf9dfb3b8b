#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass {

// False if the command failed.
bool run_to_files(std::vector<std::string> command, const Path& output, const Path& messages);

}  // namespace warpglass
