#pragma once

#include "base/files.h"

namespace warpglass::cli {

// Sets the environment so that the programs that we start find our CUDA library, our Triton back end, and the server
// in this folder.
void offer_simulated_gpu(const Path& run_folder);

}  // namespace warpglass::cli
