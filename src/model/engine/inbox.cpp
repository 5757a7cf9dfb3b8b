#include "model/engine/inbox.h"

#include <bit>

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

std::span<const Message> Inbox::take(uint32_t window, Cycle span) {
  std::vector<Message>& slot = ring_[window & (ring_.size() - 1)];
  if (slot.empty()) return {};
  thread_local std::vector<Message> buffer;
  thread_local std::vector<uint32_t> places;
  if (buffer.size() < slot.size()) buffer.resize(2 * slot.size());
  const std::span<Message> sorted(buffer.data(), slot.size());
  if (slot.size() <= kMostForInsertionSort) {
    std::copy(slot.begin(), slot.end(), sorted.begin());
  } else {
    const Cycle start = window * span;
    places.assign(span + 1, 0);
    uint32_t* const place = places.data();
    for (const Message& message : slot) ++place[message.time - start + 1];
    for (Cycle cycle = 1; cycle < span; ++cycle) place[cycle] += place[cycle - 1];
    for (const Message& message : slot) sorted[place[message.time - start]++] = message;
  }
  insertion_sort(sorted);
  waiting_ -= slot.size();
  slot.clear();
  spare_.emplace_back().swap(slot);
  return sorted;
}

uint32_t Inbox::next_window(uint32_t after) const {
  if (waiting_ == 0) return UINT32_MAX;
  uint32_t window = after + 1;
  while (ring_[window & (ring_.size() - 1)].empty()) ++window;
  return window;
}

void Inbox::grow(uint32_t distance, uint32_t current) {
  std::vector<std::vector<Message>> larger(std::bit_ceil(size_t{distance} + 1));
  for (size_t window = current; window < current + ring_.size(); ++window) {
    larger[window & (larger.size() - 1)] = std::move(ring_[window & (ring_.size() - 1)]);
  }
  ring_ = std::move(larger);
}

}  // namespace warpglass
