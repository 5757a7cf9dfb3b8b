// Finds and runs the programs of NVIDIA's toolkit.
#pragma once

#include "base/files.h"

namespace warpglass {

struct CudaTool {
  const char* name;
  const char* variable;  // that gives its path
  const char* purpose;
  const char* package;  // on PyPI
};

// Looks at its variable, then on PATH, in the CUDA toolkit, and in Python's packages. Throws InputError that says how
// to get it.
Path find_cuda_tool(const CudaTool& tool);

}  // namespace warpglass
