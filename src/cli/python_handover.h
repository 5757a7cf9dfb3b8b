#pragma once

#include "base/subprocess.h"

namespace warpglass::cli {

// `python -m warpglass ARGUMENTS`. WARPGLASS_PYTHON names the interpreter; the default is the checkout's .venv, else
// python3. The package finds the executable in WARPGLASS_EXECUTABLE.
Invocation in_python(const std::vector<std::string>& arguments);

}  // namespace warpglass::cli
