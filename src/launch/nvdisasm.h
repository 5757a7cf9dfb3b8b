#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace warpglass {

// Looks at WARPGLASS_NVDISASM, then on PATH, in the CUDA toolkit, and in the Python packages that ship it.
// Throws InputError that says how to get it.
Path find_nvdisasm();

// sm_90a machine code as `nvdisasm -hex` prints it, with offsets from 0. Safe to call from several threads.
// Each call costs about 0.3 s however short the code is.
std::string disassemble(std::string_view code);

}  // namespace warpglass
