#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpglass {

inline constexpr uint32_t kNoItem = UINT32_MAX;

// What two threads write is kept this far apart.
inline constexpr size_t kHostLineBytes = 64;

// A hint to the host's cache. GCC takes a function that only prefetches to do nothing, and drops calls of it, unless it
// also has the empty statement.
template <bool kForWriting = false>
[[gnu::always_inline]] inline void prefetch_on_host(const void* address) {
  __builtin_prefetch(address, kForWriting ? 1 : 0);
  asm volatile("");
}

// The same for all from `first` up to `end`.
[[gnu::always_inline]] inline void prefetch_on_host(const void* first, const void* end) {
  for (uintptr_t at = reinterpret_cast<uintptr_t>(first) & -kHostLineBytes; at < reinterpret_cast<uintptr_t>(end);
       at += kHostLineBytes)
    prefetch_on_host<true>(reinterpret_cast<const void*>(at));
}

// Records named by index. It allocates only when more are in use than ever before; that moves them.
template <class Item>
class Pool {
 public:
  [[gnu::always_inline]] uint32_t add(const Item& item) {
    if (free_count_ == 0) [[unlikely]]
      grow();
    const uint32_t id = free_[--free_count_];
    if (free_count_ >= kPrefetchDistance) prefetch(free_[free_count_ - kPrefetchDistance]);
    items_[id] = item;
    return id;
  }

  [[gnu::always_inline]] Item remove(uint32_t id) {
    free_[free_count_++] = id;
    return items_[id];
  }

  // Any id will do.
  void prefetch(uint32_t id) const {
    prefetch_on_host<true>(
        reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(items_.data()) + id * sizeof(Item)));
  }
  void prefetch_free() const { prefetch_on_host<true>(free_.data() + free_count_); }

  void trim() {
    if (free_count_ == items_.size()) *this = {};
  }

  // Those in use, and others.
  std::span<Item> records() { return items_; }

  Item& operator[](uint32_t id) { return items_[id]; }
  const Item& operator[](uint32_t id) const { return items_[id]; }

 private:
  static constexpr uint32_t kPrefetchDistance = 3;

  [[gnu::noinline]] void grow() {
    const uint32_t before = items_.size();
    items_.resize(before + before / 2 + 8);
    free_.resize(items_.size());
    for (uint32_t id = items_.size(); id-- > before;) free_[free_count_++] = id;
  }

  std::vector<Item> items_;
  std::vector<uint32_t> free_;
  uint32_t free_count_ = 0;
};

// First in, first out, on a ring that doubles when it is full.
template <class Item>
class Queue {
 public:
  bool empty() const { return head_ == tail_; }
  uint32_t size() const { return tail_ - head_; }
  Item& operator[](uint32_t position) { return ring_[(head_ + position) & mask_]; }
  const Item& operator[](uint32_t position) const { return ring_[(head_ + position) & mask_]; }
  Item& front() { return (*this)[0]; }

  [[gnu::always_inline]] void push(const Item& item) {
    if (size() == mask_ + 1) grow();
    prefetch_on_host<true>(&ring_[(tail_ + 4) & mask_]);
    ring_[tail_++ & mask_] = item;
  }

  Item pop() {
    prefetch_on_host(&ring_[(head_ + 4) & mask_]);
    return ring_[head_++ & mask_];
  }

  void prefetch() const {
    if (empty()) return;
    for (const uint32_t position : {head_, head_ + 2, tail_, tail_ + 2})
      prefetch_on_host<true>(&ring_[position & mask_]);
  }

  void trim() {
    if (empty()) *this = {};
  }

  // Costs as many moves as there are items before it.
  Item remove(uint32_t position) {
    const Item item = (*this)[position];
    for (; position > 0; --position) (*this)[position] = (*this)[position - 1];
    ++head_;
    return item;
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<Item> larger(ring_.empty() ? 8 : 2 * ring_.size());
    for (uint32_t position = 0; position < size(); ++position) larger[position] = (*this)[position];
    tail_ = size();
    head_ = 0;
    ring_ = std::move(larger);
    mask_ = ring_.size() - 1;
  }

  std::vector<Item> ring_;
  uint32_t head_ = 0;
  uint32_t tail_ = 0;
  uint32_t mask_ = UINT32_MAX;
};

}  // namespace warpglass
