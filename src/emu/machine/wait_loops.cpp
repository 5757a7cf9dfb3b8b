#include "emu/machine/wait_loops.h"

#include <algorithm>

namespace warpglass::emu {
namespace {

constexpr size_t kMostAnchors = 64;

}  // namespace

bool WaitLoops::repeats(uint32_t pc, uint64_t signature, uint32_t effects) const {
  return in_turn(effects) && std::any_of(anchors_.begin(), anchors_.end(), [&](const Anchor& anchor) {
           return anchor.pc == pc && anchor.signature == signature;
         });
}

bool WaitLoops::begin_turn(uint32_t pc, uint64_t signature, uint32_t effects, WarpRecorder& recorder) {
  if (effects != effects_ || anchors_.size() == kMostAnchors) clear();
  effects_ = effects;
  for (size_t at = 0; at < anchors_.size(); ++at) {
    if (anchors_[at].pc != pc || anchors_[at].signature != signature) continue;
    const bool erased = recorder.rewind(anchors_[at].mark);
    anchors_.resize(erased ? at + 1 : at);
    if (!erased) break;
    ++failed_spins_;
    return true;
  }
  anchors_.push_back({pc, signature, recorder.mark()});
  return false;
}

void WaitLoops::leave(uint32_t pc) {
  std::erase_if(anchors_, [pc](const Anchor& anchor) { return anchor.pc == pc; });
}

}  // namespace warpglass::emu
