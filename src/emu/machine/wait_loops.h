// Erases the failed iterations of spin loops from a warp's trace, whatever their shape.
//
// An iteration runs from a poll back to the same poll. It failed if the warp is split alike, asks for the same
// addresses, and did nothing in between but compute and poll.
#pragma once

#include <vector>

#include "trace/warp_recorder.h"

namespace warpglass::emu {

class WaitLoops {
 public:
  void clear() {
    anchors_.clear();
    failed_spins_ = 0;
  }

  // `effects` is the warp's count of what makes a turn fruitful.
  bool in_turn(uint32_t effects) const { return !anchors_.empty() && effects == effects_; }
  bool repeats(uint32_t pc, uint64_t signature, uint32_t effects) const;
  // Call before the poll is recorded. True if that erased a turn.
  bool begin_turn(uint32_t pc, uint64_t signature, uint32_t effects, WarpRecorder& recorder);
  // The poll succeeded.
  void leave(uint32_t pc);

  uint32_t failed_spins() const { return failed_spins_; }
  uint32_t fruitless_turns() const { return failed_spins_; }  // its name in version 0.1

 private:
  struct Anchor {
    uint32_t pc;
    uint64_t signature;
    WarpRecorder::Mark mark;
  };

  std::vector<Anchor> anchors_;  // oldest first
  uint32_t effects_ = 0;
  uint32_t failed_spins_ = 0;
};

}  // namespace warpglass::emu
