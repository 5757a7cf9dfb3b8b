// Where CUDA may be: in a toolkit, or in the packages that pip installs, as it does beside PyTorch.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass {

// Folders that may have CUDA's bin/ or lib/, those that the user has named first.
std::vector<Path> cuda_installations();

// Loads the first of these libraries that it finds, or gives null. A copy that the program has loaded comes first,
// since two in one process would fight over the driver.
void* load_cupti(const std::vector<std::string>& names, const Path& toolkit_of_build);

}  // namespace warpglass
