#pragma once

#include <span>
#include <vector>

#include "model/engine/message.h"

namespace warpglass {

// The messages on their way to one unit, filed by the window in which they arrive.
class Inbox {
 public:
  // `window` is the message's; `current` is the earliest that has not been taken.
  void file(const Message& message, uint32_t window, uint32_t current) {
    if (window - current >= ring_.size()) grow(window - current, current);
    std::vector<Message>& slot = ring_[window & (ring_.size() - 1)];
    if (slot.capacity() == 0 && !spare_.empty()) {
      slot = std::move(spare_.back());
      spare_.pop_back();
    }
    slot.push_back(message);
    ++waiting_;
  }

  // The window's messages by time, then sender, then order of sending: an order that no thread count or span changes.
  // They are valid until this thread calls again.
  std::span<const Message> take(uint32_t window, Cycle span);

  // The first window after the given one with a message, or UINT32_MAX.
  uint32_t next_window(uint32_t after) const;

 private:
  void grow(uint32_t distance, uint32_t current);

  std::vector<std::vector<Message>> ring_ = std::vector<std::vector<Message>>(8);
  std::vector<std::vector<Message>> spare_;  // emptied buffers, the warmest last
  size_t waiting_ = 0;
};

}  // namespace warpglass
