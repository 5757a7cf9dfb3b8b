#pragma once

#include <optional>
#include <string>

#include "capture/settings.h"

namespace warpglass {

// Decides what to tell the user while a capture runs. It gives whole lines, as the program shares the terminal.
class CaptureProgress {
 public:
  struct State {
    double seconds = 0;  // spent on capturing
    uint64_t launches = 0;
    uint64_t bytes = 0;
  };

  explicit CaptureProgress(const CaptureSettings& settings);

  // At least so many launches will have been captured in the end, as when a graph is replayed.
  void expect(uint64_t launches) { expected_ = std::max(expected_, launches); }
  // The launch at hand began at `launch_began`, and has come so far. Empty if nothing is due.
  std::string lines(const State& state, double launch_began, double fraction);

 private:
  uint64_t expected_ = 0;
  uint64_t most_;  // that the filters can take
  bool may_advise_;
  double due_ = 3;
};

}  // namespace warpglass
