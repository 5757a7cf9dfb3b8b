#include "capture/pointer_scan.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace warpglass {
namespace {

constexpr Address kLowestPointer = uint64_t{1} << 32;
constexpr Address kHighestPointer = uint64_t{1} << 48;
constexpr int kTableDepth = 2;
constexpr size_t kMostTables = 256;

struct Target {
  AddressRange allocation;
  std::set<Address> pointers;
};

class PointerScan {
 public:
  explicit PointerScan(MemoryImage& memory) : memory_(memory) {}

  void search(std::string_view bytes) {
    for (size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
      Address pointer = 0;
      std::memcpy(&pointer, bytes.data() + at, sizeof pointer);
      if (pointer < kLowestPointer || pointer >= kHighestPointer) continue;
      const Allocation* const allocation = memory_.allocation_at(pointer);
      if (allocation == nullptr) continue;
      Target& target = targets_[allocation->address];
      target.allocation = *allocation;
      if (target.pointers.insert(pointer).second && unfollowed_.size() < kMostTables) unfollowed_.push_back(pointer);
    }
  }

  // Searches from each new pointer to the end of its page.
  void follow() {
    for (const Address pointer : std::exchange(unfollowed_, {})) {
      const std::optional<AddressRange> page = memory_.page_at(pointer);
      if (page && pointer % sizeof(Address) == 0)
        search(memory_.region({pointer, page->end() - pointer}).content.view());
    }
  }

  // Small allocations go first, and leave what they do not need of their share to the larger ones.
  std::vector<AddressRange> share_out(uint64_t room) const {
    std::multimap<uint64_t, const Target*> by_size;
    for (const auto& [address, target] : targets_) by_size.emplace(target.allocation.bytes, &target);
    std::vector<AddressRange> ranges;
    size_t waiting = by_size.size();
    for (const auto& [bytes, target] : by_size) {
      const uint64_t share = room / waiting--;
      room -= std::min(share, bytes);
      if (bytes <= share) {
        ranges.push_back(target->allocation);
        continue;
      }
      const uint64_t each = share / target->pointers.size() / kLineBytes * kLineBytes;
      for (const Address pointer : target->pointers) {
        const Address start = std::max(pointer / kLineBytes * kLineBytes, target->allocation.address);
        ranges.push_back({start, std::min(each, target->allocation.end() - start)});
      }
    }
    return joined(ranges);
  }

 private:
  MemoryImage& memory_;
  std::map<Address, Target> targets_;
  std::vector<Address> unfollowed_;
};

}  // namespace

std::vector<AddressRange> scan_for_memory(const Snapshot& launch, MemoryImage& memory, uint64_t most_bytes) {
  PointerScan scan(memory);
  scan.search(launch.parameters);
  for (const auto& [bank, bytes] : launch.constant_banks) scan.search(bytes);
  for (int depth = 0; depth < kTableDepth; ++depth) scan.follow();
  return scan.share_out(most_bytes);
}

}  // namespace warpglass
