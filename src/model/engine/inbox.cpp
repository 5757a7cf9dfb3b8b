#include "model/engine/inbox.h"

#include <bit>
#include <utility>

namespace warpglass {
namespace {

constexpr uint32_t kMostForInsertionSort = 24;

std::pair<Cycle, UnitId> order_of(const Message& message) { return {message.time, message.source}; }
uint32_t receiver_of(const Message& message) { return message.time >> kReceiverShift; }

}  // namespace

void MessageBatch::grow() {
  capacity_ = std::max(16U, 2 * capacity_);
  auto larger = std::make_unique<Message[]>(capacity_);
  std::copy_n(items_.get(), size_, larger.get());
  items_ = std::move(larger);
}

uint32_t Inbox::count_in(Window window) const {
  const Tail& tail = tails_[window & mask_];
  return chunks_[window & mask_].size() * kChunkMessages - (tail.end - tail.next);
}

std::span<const Message> Inbox::take(Window window, Cycle lookahead) {
  delivery_count_ = 0;
  const uint32_t count = count_in(window);
  if (count == 0) return {};
  if (sorted_.size() < count) {
    sorted_.resize(count + count / 2);
    keys_.resize(2 * sorted_.size());
    deliveries_.resize(receivers_ + 1);
  }
  Chunks& chunks = chunks_[window & mask_];
  if (count <= kMostForInsertionSort || lookahead > UINT16_MAX) {
    sort_few(chunks, count);
  } else {
    sort_many(chunks, count, window * lookahead, lookahead);
  }
  std::ranges::move(chunks, std::back_inserter(spare_));
  chunks.clear();
  tails_[window & mask_] = {};
  --open_windows_;
  return {sorted_.data(), count};
}

void Inbox::sort_few(const Chunks& chunks, uint32_t count) {
  Message* const sorted = sorted_.data();
  for (uint32_t next = 0; next < count; ++next) {
    const Message& moving = chunks[next / kChunkMessages]->messages[next % kChunkMessages];
    uint32_t place = next;
    for (; place > 0 && order_of(sorted[place - 1]) > order_of(moving); --place) sorted[place] = sorted[place - 1];
    sorted[place] = moving;
  }
  for (uint32_t index = 0; index < count; ++index) {
    if (delivery_count_ == 0 || deliveries_[delivery_count_ - 1].receiver != receiver_of(sorted[index]))
      deliveries_[delivery_count_++] = {receiver_of(sorted[index]), index};
    deliveries_[delivery_count_ - 1].end = index + 1;
    sorted[index].time &= kTimeMask;
  }
}

// A radix sort, which has no branch for the host to mispredict. A key is the receiver, the cycle within the window and
// the message's number.
void Inbox::sort_many(const Chunks& chunks, uint32_t count, Cycle start, Cycle lookahead) {
  places_.assign(senders_ + lookahead + receivers_, 0);
  const std::span<uint32_t> by_sender(places_.data(), senders_);
  const std::span<uint32_t> by_cycle(places_.data() + senders_, lookahead);
  const std::span<uint32_t> by_receiver(places_.data() + senders_ + lookahead, receivers_);
  const auto for_each_message = [&](auto visit) {
    for (uint32_t first = 0; first < count; first += kChunkMessages) {
      const Message* const messages = chunks[first / kChunkMessages]->messages.data();
      const Message* const later =
          chunks[std::min(first + kChunkMessages, count - 1) / kChunkMessages]->messages.data();
      for (uint32_t index = 0, end = std::min(kChunkMessages, count - first); index < end; ++index)
        visit(messages[index], first + index, later + index);
    }
  };
  for_each_message([&](const Message& message, uint32_t /*number*/, const Message* later) {
    prefetch_on_host(later);
    const Cycle time = message.time;
    ++by_sender[message.source];
    ++by_cycle[static_cast<uint16_t>(time - start)];
    ++by_receiver[time >> kReceiverShift];
  });
  for (uint32_t first = 0; uint32_t & place : by_sender) first += std::exchange(place, first);
  for (uint32_t first = 0; uint32_t & place : by_cycle) first += std::exchange(place, first);
  uint32_t deliveries = 0;
  for (uint32_t receiver = 0, first = 0; receiver < by_receiver.size(); ++receiver) {
    const uint32_t own = std::exchange(by_receiver[receiver], first);
    deliveries_[deliveries] = {receiver, first, first + own};
    deliveries += own != 0 ? 1 : 0;
    first += own;
  }
  delivery_count_ = deliveries;

  const std::span<uint64_t> first_keys(keys_.data(), count);
  const std::span<uint64_t> second_keys(keys_.data() + count, count);
  for_each_message([&](const Message& message, uint32_t number, const Message* /*later*/) {
    first_keys[by_sender[message.source]++] = (message.time & ~kTimeMask) | (message.time - start) << 32 | number;
  });
  for (const uint64_t key : first_keys) second_keys[by_cycle[static_cast<uint16_t>(key >> 32)]++] = key;
  Message* const sorted = sorted_.data();
  const std::unique_ptr<Chunk>* const table = chunks.data();
  for (const uint64_t key : second_keys) {
    const auto number = static_cast<uint32_t>(key);
    Message& place = sorted[by_receiver[key >> kReceiverShift]++];
    place = table[number / kChunkMessages]->messages[number % kChunkMessages];
    place.time = start + static_cast<uint16_t>(key >> 32);
  }
}

Window Inbox::next_window(Window after) const {
  if (empty()) return kNever;
  Window window = after + 1;
  while (tails_[window & mask_].next == nullptr) ++window;
  return window;
}

void Inbox::trim() { spare_.clear(); }

void Inbox::prepare(Window window, Window current) {
  if (window - current > mask_) {
    const size_t size = std::bit_ceil(size_t{window - current} + 1);
    std::vector<Tail> tails(size);
    std::vector<Chunks> chunks(size);
    for (size_t old = current; old < current + tails_.size(); ++old) {
      tails[old % size] = tails_[old & mask_];
      chunks[old % size] = std::move(chunks_[old & mask_]);
    }
    tails_ = std::move(tails);
    chunks_ = std::move(chunks);
    mask_ = size - 1;
  }
  Chunks& chunks = chunks_[window & mask_];
  open_windows_ += chunks.empty() ? 1 : 0;
  if (spare_.empty()) spare_.push_back(std::make_unique<Chunk>());
  Message* const first = chunks.emplace_back(std::move(spare_.back()))->messages.data();
  spare_.pop_back();
  tails_[window & mask_] = {first, first + kChunkMessages};
}

}  // namespace warpglass
