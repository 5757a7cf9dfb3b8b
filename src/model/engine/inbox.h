#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/engine/message.h"
#include "model/engine/pool.h"

namespace warpglass {

// The number of a stretch of time as long as the engine's lookahead.
using Window = uint64_t;

// A growing array whose append is small enough to inline, so that a message is built where it will stay. Built on the
// stack and copied, it would wait for every earlier store that missed the host's cache.
class MessageBatch {
 public:
  [[gnu::always_inline]] void append(const Message& message) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    Message* const place = items_.get() + size_++;
    prefetch_on_host<true>(place + 4);
    place->address = message.address;
    place->time = message.time;
    place->tag = message.tag;
    place->source = message.source;
    place->origin = message.origin;
    place->amount = message.amount;
    place->kind = message.kind;
    place->sectors = message.sectors;
    place->node = message.node;
  }

  std::span<const Message> messages() const { return {items_.get(), size_}; }
  bool empty() const { return size_ == 0; }
  bool has_storage() const { return capacity_ != 0; }
  void clear() { size_ = 0; }

 private:
  void grow();

  std::unique_ptr<Message[]> items_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

// The messages on their way to one unit, filed by the window in which they arrive.
class alignas(64) Inbox {
 public:
  // `window` is the message's; `current` is the earliest that has not been taken.
  [[gnu::always_inline]] void file(const Message& message, Window window, Window current) {
    if (window - current > mask_ || !ring_[window & mask_].has_storage()) [[unlikely]]
      prepare(window, current);
    ring_[window & mask_].append(message);
    ++waiting_;
  }

  // The window's messages by time, then sender, then order of sending: an order that no thread count or lookahead
  // changes. They are valid until this thread calls again.
  std::span<const Message> take(Window window, Cycle lookahead);

  // Only warms the host's cache.
  void prefetch(Window window) const {
    const std::span<const Message> messages = ring_[window & mask_].messages();
    for (size_t i = 0; i < std::min<size_t>(messages.size(), 32); i += 2) prefetch_on_host(&messages[i]);
  }

  void trim() { spare_.clear(); }

  uint32_t count_in(Window window) const { return ring_[window & mask_].messages().size(); }

  // The first window after the given one with a message, or kNever.
  Window next_window(Window after) const;

 private:
  void prepare(Window window, Window current);

  std::vector<MessageBatch> ring_ = std::vector<MessageBatch>(8);
  uint32_t mask_ = 7;
  uint32_t waiting_ = 0;
  std::vector<MessageBatch> spare_;  // emptied ones, the warmest last
};

}  // namespace warpglass
