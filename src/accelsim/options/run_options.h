#pragma once

#include "accelsim/options/options.h"

namespace warpglass::accelsim {

// The options that are about a run, not about the GPU.
struct RunOptions {
  Path trace = "./traces/kernelslist.g";
  bool copies_preload_l2 = true;
  bool flushes_l2 = false;          // after each kernel
  uint64_t concurrent_kernels = 1;  // the most that are read ahead, and may overlap
  uint64_t most_cycles = UINT64_MAX;
  uint64_t most_thread_instructions = UINT64_MAX;
  uint64_t sample_cycles = 10000;  // 0: no time series
  int threads = 1;
  std::string json;  // where the results of `warpglass sim --json` go, if anywhere
};

RunOptions run_options_from(Options& options);

}  // namespace warpglass::accelsim
