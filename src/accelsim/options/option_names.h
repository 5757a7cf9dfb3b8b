#pragma once

#include <string>
#include <vector>

namespace warpglass::accelsim {

// Every option of Accel-Sim 1.x and 2.0, modelled or not, and our own. Each has its dash.
const std::vector<std::string>& known_option_names();

}  // namespace warpglass::accelsim
