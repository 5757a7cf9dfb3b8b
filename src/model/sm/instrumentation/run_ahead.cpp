#include "model/sm/instrumentation/run_ahead.h"

namespace warpglass {

void RunAhead::Window::issued(uint32_t bytes, Cycle now, Finish finish) {
  waiting_.push({bytes, is_filled_ ? most_ahead_ : 0, std::move(finish)});
  finish_those_in_reach(now);
}

void RunAhead::Window::arrived(uint32_t bytes, Cycle time) {
  ahead_ -= bytes;
  is_filled_ = true;
  finish_those_in_reach(time);
}

void RunAhead::Window::finish_those_in_reach(Cycle time) {
  while (!waiting_.empty() && ahead_ + waiting_.front().bytes <= waiting_.front().most_ahead) {
    const Waiting next = waiting_.pop();
    ahead_ += next.bytes;
    next.finish(time);
  }
}

// All data has come before a warp leaves, so the next block finds the window empty.
RunAhead::Window& RunAhead::window(size_t index, const Block& block) {
  Window& window = windows_[index];
  if (window.block_ != block.index()) {
    window.block_ = block.index();
    window.most_ahead_ = most_bytes_;
    window.is_filled_ = false;
  }
  return window;
}

}  // namespace warpglass
