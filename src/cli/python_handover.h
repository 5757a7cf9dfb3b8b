#pragma once

#include <string>
#include <vector>

namespace warpglass::cli {

// Replaces this process with `python -m warpglass ARGUMENTS`. WARPGLASS_PYTHON names the interpreter; the default is
// the checkout's .venv, else python3. The package finds this executable in WARPGLASS_EXECUTABLE.
[[noreturn]] void hand_over_to_python(const std::vector<std::string>& arguments);

}  // namespace warpglass::cli
