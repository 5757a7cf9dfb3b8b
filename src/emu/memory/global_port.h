// One cluster's way into global memory.
#pragma once

#include <array>

#include "emu/memory/global_memory.h"

namespace warpglass::emu {

// What an instruction is about to do with some bytes.
struct Touch {
  bool loads = false;  // and their value matters
  bool stores = false;
  uint8_t poison = 0;  // of a store that is skipped
  uint32_t instruction = 0;
  const AtomicOperator* atomic = nullptr;
};

class GlobalPort {
 public:
  explicit GlobalPort(GlobalMemory& memory) : memory_(memory) {}

  void set_slice(uint32_t slice) { slice_ = slice; }
  void set_sampling(bool samples) { operand_sample_ = samples ? &memory_.operand_sample() : nullptr; }
  // Null unless this cluster's loads are sampled.
  OperandSample* operand_sample() const { return operand_sample_; }

  Segment& segment_of(Address address) {
    Segment*& recent = recent_[(address >> 16) % recent_.size()];
    if (recent == nullptr || !recent->holds(address, 1)) recent = &memory_.find(address);
    return *recent;
  }

  bool must_note(const Segment& segment, const Touch& touch) const;
  void note(Segment& segment, Address address, uint64_t bytes, const Touch& touch);

  // Calls visit(host bytes, offset in the range, length) for each part of a range that lies in one segment.
  template <class Visit>
  void for_each_piece(Address address, uint64_t bytes, const Touch& touch, Visit visit) {
    for (uint64_t done = 0; done < bytes;) {
      Segment& segment = segment_of(address + done);
      const uint64_t length = std::min(bytes - done, segment.end() - (address + done));
      if (must_note(segment, touch)) note(segment, address + done, length, touch);
      visit(segment.content + (address + done - segment.address), done, length);
      done += length;
    }
  }

  // Held while atomics that no scheduler orders change memory.
  std::unique_lock<std::mutex> lock_atomics();

 private:
  GlobalMemory& memory_;
  uint32_t slice_ = 0;
  OperandSample* operand_sample_ = nullptr;
  std::array<Segment*, 64> recent_ = {};
};

}  // namespace warpglass::emu
