#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "model/sm/issue/pipes.h"
#include "model/sm/issue/wake_wheel.h"
#include "model/sm/sm_context.h"

namespace warpglass {

// The occupied slots of a sub-core, oldest first.
class SlotsByAge {
 public:
  bool is_full() const { return count_ == kSlotsPerSubCore; }
  std::span<const uint8_t> slots() const { return {slots_.data(), count_}; }

  // Returns the slot.
  int take_lowest_free() {
    const int slot = std::countr_one(occupied_);
    occupied_ |= 1 << slot;
    bits_[count_] = 1 << slot;
    slots_[count_++] = slot;
    return slot;
  }

  void vacate(int slot) {
    occupied_ &= ~(1 << slot);
    for (size_t age = std::ranges::find(slots_, slot) - slots_.begin(); age + 1 < count_; ++age) {
      slots_[age] = slots_[age + 1];
      bits_[age] = bits_[age + 1];
    }
    bits_[--count_] = 0;
  }

  // Tests four slots at a time, with no branch for the host to mispredict.
  int oldest_of(uint32_t candidates) const {
    static_assert(std::endian::native == std::endian::little);
    const uint64_t repeated = candidates * uint64_t{0x0001000100010001};
    uint64_t found = 0;
#pragma GCC unroll 4
    for (int age = kSlotsPerSubCore - 4; age >= 0; age -= 4) {
      uint64_t four = 0;
      std::memcpy(&four, &bits_[age], sizeof four);
      found = __builtin_expect_with_probability((four & repeated) != 0, true, 0.5) ? four & repeated : found;
    }
    return __builtin_ctzll(found) % kSlotsPerSubCore;
  }

 private:
  alignas(8) std::array<uint16_t, kSlotsPerSubCore> bits_ = {};  // of the slots
  std::array<uint8_t, kSlotsPerSubCore> slots_ = {};
  uint16_t occupied_ = 0;
  uint8_t count_ = 0;
};

// What a quarter of an SM keeps between the instructions that it issues.
struct alignas(64) SubCore {
  Cycle next_issue = 0;
  std::array<Cycle, 2> bank_free = {};
  WarpMask warps = 0;        // the bits of its slots
  WarpMask last = 0;         // of the warp that issued last
  WarpMask staying = 0;      // the same, if the scheduler stays with it
  Ticks owed_to_wgmma = {};  // less than a cycle
  uint32_t first_id = 0;
  SlotsByAge by_age;
  std::array<Cycle, kQueuedPipesBefore.back()> queued_pipe_free = {};

  int last_slot() const { return std::countr_zero(last) % kSlotsPerSubCore; }
  uint32_t slots_of(WarpMask mask) const { return static_cast<uint16_t>(mask >> first_id); }
};

}  // namespace warpglass
