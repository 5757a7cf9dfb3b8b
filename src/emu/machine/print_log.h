#pragma once

#include <map>
#include <mutex>
#include <string>

namespace warpglass::emu {

// What a kernel prints, block by block. Like the GPU's buffer it has a limit; here the last blocks' text is dropped.
class PrintLog {
 public:
  void add(uint64_t block, const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (block >= first_dropped_ || by_block_[block].size() >= kMostBytes) return;
    by_block_[block] += text;
    for (bytes_ += text.size(); bytes_ - by_block_.rbegin()->second.size() >= kMostBytes;) {
      first_dropped_ = by_block_.rbegin()->first;
      bytes_ -= by_block_.extract(first_dropped_).mapped().size();
    }
  }

  std::string text() const {
    std::string whole;
    for (const auto& block : by_block_) whole += block.second;
    return whole;
  }

 private:
  static constexpr size_t kMostBytes = 8 << 20;

  std::mutex mutex_;
  std::map<uint64_t, std::string> by_block_;
  size_t bytes_ = 0;
  uint64_t first_dropped_ = UINT64_MAX;
};

}  // namespace warpglass::emu
