#pragma once

#include "base/files.h"

namespace warpglass {

// The folder of one run of `capture` or `graph`. An earlier run in it is an InputError unless `replace` is set; it is
// then put aside, and comes back if this run yields nothing.
class RunFolder {
 public:
  RunFolder(Path folder, bool replace);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  void drop_earlier_run();

 private:
  Path folder_;
  Path aside_;
};

}  // namespace warpglass
