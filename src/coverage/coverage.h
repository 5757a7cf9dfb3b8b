// Which kernels of a file the emulator can run, judged by their code alone.
#pragma once

#include <map>
#include <string>

#include "base/files.h"

namespace warpglass {

// An instruction form or a function that the emulator lacks.
struct Gap {
  std::string reason;
  bool refused = false;  // of a kind that is out of scope, such as textures
  uint64_t kernels = 0;
  std::string example;  // one of them
};

struct Coverage {
  uint64_t supported = 0;
  uint64_t refused = 0;
  uint64_t lacking = 0;             // have a gap, and no refused one
  std::map<std::string, Gap> gaps;  // by opcode or function
  // Neither is looked into.
  uint64_t cubins_for_other_gpus = 0;
  uint64_t ptx_modules = 0;

  uint64_t kernels() const { return supported + refused + lacking; }
};

// `input` is a snapshot, a folder of them, or a file with device code in it.
Coverage measure_coverage(const Path& input, int threads);

}  // namespace warpglass
