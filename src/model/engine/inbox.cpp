#include "model/engine/inbox.h"

#include <bit>
#include <utility>

namespace warpglass {
namespace {

constexpr size_t kMostForInsertionSort = 10;

uint64_t order_of(const Message& message) { return uint64_t{message.time} << 16 | message.source; }

void insertion_sort(std::span<Message> messages) {
  for (size_t next = 1; next < messages.size(); ++next) {
    const uint64_t order = order_of(messages[next]);
    if (order_of(messages[next - 1]) <= order) continue;
    const Message moving = messages[next];
    size_t place = next;
    for (; place > 0 && order_of(messages[place - 1]) > order; --place) messages[place] = messages[place - 1];
    messages[place] = moving;
  }
}

}  // namespace

void MessageBatch::grow() {
  capacity_ = std::max(16U, 2 * capacity_);
  auto larger = std::make_unique<Message[]>(capacity_);
  std::copy_n(items_.get(), size_, larger.get());
  items_ = std::move(larger);
}

std::span<const Message> Inbox::take(Window window, Cycle lookahead) {
  MessageBatch& batch = ring_[window & mask_];
  const std::span<const Message> slot = batch.messages();
  if (slot.empty()) return {};
  prefetch(window);
  thread_local std::vector<Message> buffer;
  thread_local std::vector<uint32_t> places;
  if (buffer.size() < slot.size()) buffer.resize(2 * slot.size());
  const std::span<Message> sorted(buffer.data(), slot.size());
  if (slot.size() <= kMostForInsertionSort) {
    std::copy(slot.begin(), slot.end(), sorted.begin());
  } else {
    const Cycle start = window * lookahead;
    places.assign(lookahead + 1, 0);
    uint32_t* const place = places.data();
    for (const Message& message : slot) ++place[message.time - start + 1];
    for (Cycle cycle = 1; cycle < lookahead; ++cycle) place[cycle] += place[cycle - 1];
    for (const Message& message : slot) sorted[place[message.time - start]++] = message;
  }
  insertion_sort(sorted);
  waiting_ -= slot.size();
  batch.clear();
  spare_.push_back(std::exchange(batch, {}));
  return sorted;
}

Window Inbox::next_window(Window after) const {
  if (waiting_ == 0) return kNever;
  Window window = after + 1;
  while (ring_[window & mask_].empty()) ++window;
  return window;
}

void Inbox::prepare(Window window, Window current) {
  if (window - current > mask_) {
    std::vector<MessageBatch> larger(std::bit_ceil(size_t{window - current} + 1));
    for (size_t old = current; old < current + ring_.size(); ++old)
      larger[old & (larger.size() - 1)] = std::move(ring_[old & mask_]);
    ring_ = std::move(larger);
    mask_ = ring_.size() - 1;
  }
  if (spare_.empty() || ring_[window & mask_].has_storage()) return;
  ring_[window & mask_] = std::move(spare_.back());
  spare_.pop_back();
}

}  // namespace warpglass
