#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "model/engine/message.h"
#include "model/engine/pool.h"

namespace warpglass {

// The number of a stretch of time as long as the engine's lookahead.
using Window = uint64_t;

// On its way, the top of a message's time names its receiver.
inline constexpr int kReceiverShift = 48;
inline constexpr Cycle kTimeMask = (Cycle{1} << kReceiverShift) - 1;

// Field by field, so that a message is built where it will stay. Built on the stack and copied, it would wait for every
// earlier store that missed the host's cache.
[[gnu::always_inline]] inline void build_at(Message* place, const Message& message) {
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

// A growing array whose append is small enough to inline.
class MessageBatch {
 public:
  [[gnu::always_inline]] void append(const Message& message) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    build_at(items_.get() + size_++, message);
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

// The messages on their way to some units, filed by the window in which they arrive. Senders then write to a few places
// that stay in the host's cache, and one long sort serves all the receivers.
class alignas(64) Inbox {
 public:
  // One receiver's part of what was last taken.
  struct Delivery {
    uint32_t receiver;
    uint32_t first;
    uint32_t end;
  };

  Inbox() = default;
  // Both are numbered from 0.
  Inbox(uint32_t senders, uint32_t receivers) : senders_(senders), receivers_(receivers) {}

  // `window` is the message's; `current` is the earliest that has not been taken.
  [[gnu::always_inline]] void file(const Message& message, Window window, Window current) {
    if (window - current > mask_ || tails_[window & mask_].is_full()) [[unlikely]]
      prepare(window, current);
    build_at(tails_[window & mask_].next++, message);
  }

  // The window's messages by receiver, then time, then sender, then order of sending: an order that no thread count or
  // lookahead changes. They are valid until the next call.
  std::span<const Message> take(Window window, Cycle lookahead);
  std::span<const Delivery> deliveries() const { return {deliveries_.data(), delivery_count_}; }

  // Only warms the host's cache.
  void prefetch(Window window) const { prefetch_on_host(tails_[window & mask_].next); }

  void trim();

  bool empty() const { return open_windows_ == 0; }
  uint32_t count_in(Window window) const;

  // The first window after the given one with a message, or kNever.
  Window next_window(Window after) const;

 private:
  static constexpr uint32_t kChunkMessages = 64;

  struct alignas(64) Chunk {
    std::array<Message, kChunkMessages> messages;
  };
  using Chunks = std::vector<std::unique_ptr<Chunk>>;

  // The room in a window's last chunk.
  struct Tail {
    bool is_full() const { return next == end; }

    Message* next = nullptr;
    Message* end = nullptr;
  };

  void prepare(Window window, Window current);
  void sort_few(const Chunks& chunks, uint32_t count);
  void sort_many(const Chunks& chunks, uint32_t count, Cycle start, Cycle lookahead);

  // Two rings, by window.
  std::vector<Tail> tails_ = std::vector<Tail>(8);
  uint32_t mask_ = 7;
  uint32_t open_windows_ = 0;
  std::vector<Chunks> chunks_ = std::vector<Chunks>(8);
  Chunks spare_;  // the warmest last
  uint32_t senders_ = uint32_t{UINT16_MAX} + 1;
  uint32_t receivers_ = 1;
  std::vector<uint32_t> places_;
  std::vector<uint64_t> keys_;
  std::vector<Message> sorted_;
  std::vector<Delivery> deliveries_;
  uint32_t delivery_count_ = 0;
};

}  // namespace warpglass
