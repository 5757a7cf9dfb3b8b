#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace warpglass {

// The nodes 0 to count - 1, each after all that it depends on, and otherwise lowest first. An edge is (from, to).
std::vector<size_t> dependency_order(size_t count, const std::vector<std::pair<size_t, size_t>>& edges);

}  // namespace warpglass
