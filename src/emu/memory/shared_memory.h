#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "emu/memory/missing_value.h"

namespace warpglass::emu {

// For each word of a block's or a warp's own memory, the poison of the skipped store that wrote it last, or zero.
class Shadow {
 public:
  void reset(size_t bytes) { words_.assign((bytes + 3) / 4, 0); }
  bool is_kept() const { return !words_.empty(); }

  void check(uint32_t offset, uint32_t bytes) const {
    if (!is_kept()) return;
    for (uint32_t word = offset / 4; word < (offset + bytes + 3) / 4; ++word) {
      if (words_[word] != 0) throw MissingValue{words_[word]};
    }
  }

  // With no poison, cleans the words that are written whole.
  void mark(uint32_t offset, uint32_t bytes, uint8_t poison) {
    if (!is_kept()) return;
    const uint32_t first = (offset + (poison == 0 ? 3 : 0)) / 4;
    const uint32_t end = (offset + bytes + (poison == 0 ? 0 : 3)) / 4;
    if (end == first + 1) {
      words_[first] = poison;
    } else if (end == first + 4) {
      std::memset(&words_[first], poison, 4);
    } else if (end > first) {
      std::memset(&words_[first], poison, end - first);
    }
  }

 private:
  std::vector<uint8_t> words_;
};

class SharedMemory {
 public:
  SharedMemory() = default;
  SharedMemory(uint32_t bytes, bool shadowed);

  void clear(int fill);
  uint32_t size() const { return content_.size(); }
  char* data() { return content_.data(); }
  std::string_view view() const { return content_.view(); }

  // Each throws KernelError for a range that is not inside.
  void check_bounds(uint64_t offset, uint64_t bytes) const {
    if (offset + bytes > size()) reject(offset, bytes);
  }
  const char* read(uint32_t offset, uint32_t bytes) const {
    check_bounds(offset, bytes);
    shadow.check(offset, bytes);
    return content_.data() + offset;
  }
  char* write(uint32_t offset, uint32_t bytes, uint8_t poison) {
    check_bounds(offset, bytes);
    shadow.mark(offset, bytes, poison);
    return content_.data() + offset;
  }

  Shadow shadow;

 private:
  [[noreturn]] void reject(uint64_t offset, uint64_t bytes) const;

  Buffer content_;
  bool used_ = false;  // fresh pages are zero, and cost nothing until they are touched
};

}  // namespace warpglass::emu
