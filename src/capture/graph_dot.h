#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace warpglass {

// Makes the driver's verbose DOT text readable: demangles the kernels' names, and adds a row with the layer to each
// node for whose handle `layer_of` gives one.
std::string annotate_graph_dot(std::string_view dot, const std::function<std::string(uint64_t handle)>& layer_of);

}  // namespace warpglass
