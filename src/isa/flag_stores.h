#pragma once

#include <vector>

#include "isa/program.h"

namespace warpglass {

// Marks the plain stores that raise a flag for other blocks, as in `__threadfence(); *flag = 1`.
std::vector<bool> find_flag_stores(const Program& program);

}  // namespace warpglass
