#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpglass::emu {

// The stacks of a warp's threads. They grow down from the top of the local window, as far as they are used.
class LocalMemory {
 public:
  static constexpr uint32_t kTop = 0xfffdc0 + 64;
  static constexpr uint32_t kBottom = kTop - (512 << 10);

  void clear() { depth_ = 0; }

  // Makes room for accesses from `lowest` up to `end`; throws KernelError if that is outside any stack.
  void reach(uint32_t lowest, uint64_t end);
  char* at(int lane, uint32_t address) { return &content_[offset_of(lane, address)]; }

  // Poison is kept by word for the whole warp.
  void check(uint32_t address, uint32_t bytes) const;
  void mark(uint32_t address, uint32_t bytes, uint8_t poison);

 private:
  size_t offset_of(int lane, uint32_t address) const { return size_t{depth_} * (lane + 1) - (kTop - address); }

  uint32_t depth_ = 0;
  std::vector<char> content_;
  std::vector<uint8_t> poisons_;  // from the top down
};

}  // namespace warpglass::emu
