#pragma once

#include <array>
#include <map>

#include "base/launch_header.h"

namespace warpglass {

// Which cache lines were touched.
class LineSet {
 public:
  void add(Address address, uint64_t bytes) {
    for (Address line = address / kLineBytes; line * kLineBytes < address + bytes; ++line) {
      Recent& recent = recent_[line / kPageLines % recent_.size()];
      if (recent.bits == nullptr || recent.page != line / kPageLines)
        recent = {line / kPageLines, &pages_[line / kPageLines]};
      (*recent.bits)[line % kPageLines / 64] |= uint64_t{1} << line % 64;
    }
  }
  void add(const LineSet& other);

  uint64_t bytes() const;
  std::vector<AddressRange> runs() const;

 private:
  static constexpr uint64_t kPageLines = 4096;
  using Bits = std::array<uint64_t, kPageLines / 64>;

  struct Recent {
    uint64_t page = 0;
    Bits* bits = nullptr;
  };

  std::map<uint64_t, Bits> pages_;
  std::array<Recent, 61> recent_;
};

}  // namespace warpglass
