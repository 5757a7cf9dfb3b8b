#include "live/memory_space.h"

#include <sys/mman.h>

#include <cstring>

#include "emu/memory/device_heap.h"

namespace warpglass::live {
namespace {

// Linux puts nothing here by itself, so the host faults on a device pointer, as it should.
constexpr AddressRange kGpuAddresses = {0x2000'0000'0000, 0x1000'0000'0000};
constexpr uint64_t kGpuPageBytes = 2 << 20;
constexpr uint64_t kAllocationAlignment = 512;

template <class Map, class RangeOf>
auto entry_at(Map& by_start, Address address, RangeOf range_of) {
  auto entry = by_start.upper_bound(address);
  return entry != by_start.begin() && address < range_of((--entry)->second).end() ? entry : by_start.end();
}

}  // namespace

std::optional<Address> FreeRanges::take(uint64_t bytes) {
  for (auto range = bytes_at_.begin(); range != bytes_at_.end(); ++range) {
    if (range->second < bytes) continue;
    const auto [address, all] = *range;
    bytes_at_.erase(range);
    if (all != bytes) bytes_at_[address + bytes] = all - bytes;
    return address;
  }
  return std::nullopt;
}

void FreeRanges::give(AddressRange range) {
  if (auto after = bytes_at_.extract(range.end())) range.bytes += after.mapped();
  const auto next = bytes_at_.lower_bound(range.address);
  const bool extends = next != bytes_at_.begin() && std::prev(next)->first + std::prev(next)->second == range.address;
  (extends ? std::prev(next)->second : bytes_at_[range.address]) += range.bytes;
}

MemorySpace::MemorySpace(uint64_t capacity)
    : capacity_(capacity), heap_bytes_(emu::kDefaultDeviceHeapBytes), addresses_(kGpuAddresses) {}

bool MemorySpace::is_device_address(Address address) { return address - kGpuAddresses.address < kGpuAddresses.bytes; }

MemorySpace::Pages& MemorySpace::map_pages(uint64_t bytes, Residence residence, bool needs_content) {
  const uint64_t counted = residence == Residence::device && needs_content ? bytes : 0;
  const std::optional<Address> address = counted <= capacity_ - mapped_bytes_ ? addresses_.take(bytes) : std::nullopt;
  if (!address) throw std::bad_alloc();
  Pages pages = {{{{*address, bytes}}, residence}};
  if (needs_content) {
    const bool is_shared = residence != Residence::device;
    void* const content =
        mmap(is_shared ? reinterpret_cast<void*>(*address) : nullptr, bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_shared ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (content == MAP_FAILED) {
      addresses_.give(pages.range);
      throw std::bad_alloc();
    }
    pages.content = {static_cast<char*>(content), [bytes](char* start) { munmap(start, bytes); }};
    pages.range.content = pages.content.get();
  }
  mapped_bytes_ += counted;
  return pages_[*address] = std::move(pages);
}

LiveAllocation MemorySpace::place(uint64_t bytes, Residence residence, bool needs_content) {
  if (bytes > kGpuAddresses.bytes) throw std::bad_alloc();
  const auto part_of = [&](const Pages& pages, Address address) {
    return LiveAllocation{{{address, bytes}, needs_content ? pages.range.host_of(address) : nullptr}, residence};
  };
  const uint64_t room = round_up(std::max<uint64_t>(bytes, 1), kAllocationAlignment);
  if (room > kGpuPageBytes / 2) {
    const Pages& pages = map_pages(round_up(bytes, kGpuPageBytes), residence, needs_content);
    return part_of(pages, pages.range.address);
  }
  for (auto& [start, pages] : pages_) {
    if (!pages.spare || pages.range.residence != residence || (pages.content != nullptr) != needs_content) continue;
    if (const std::optional<Address> address = pages.spare->take(room)) return part_of(pages, *address);
  }
  Pages& pages = map_pages(kGpuPageBytes, residence, needs_content);
  pages.spare.emplace(AddressRange{pages.range.address + room, kGpuPageBytes - room});
  return part_of(pages, pages.range.address);
}

LiveAllocation MemorySpace::allocate(uint64_t bytes, Residence residence) {
  const std::lock_guard lock(mutex_);
  const LiveAllocation allocation = place(bytes, residence, true);
  return allocations_[allocation.address] = allocation;
}

LiveAllocation MemorySpace::borrow_as_device(std::span<char> bytes) {
  const std::lock_guard lock(mutex_);
  const Address address = place(bytes.size(), Residence::device, false).address;
  return allocations_[address] = {{{address, bytes.size()}, bytes.data()}, Residence::device, true};
}

std::optional<LiveAllocation> MemorySpace::borrow_as_pinned(std::span<char> bytes) {
  const std::lock_guard lock(mutex_);
  const auto address = reinterpret_cast<Address>(bytes.data());
  const auto next = allocations_.lower_bound(address + bytes.size());
  if (next != allocations_.begin() && std::prev(next)->second.end() > address) return std::nullopt;
  return allocations_[address] = {{{address, bytes.size()}, bytes.data()}, Residence::pinned, true};
}

void MemorySpace::release(Address address) {
  const std::lock_guard lock(mutex_);
  const auto allocation = allocations_.extract(address);
  const auto entry = entry_at(pages_, address, [](const Pages& pages) { return pages.range; });
  if (!allocation || entry == pages_.end()) return;
  Pages& pages = entry->second;
  if (pages.spare)
    return pages.spare->give(
        {address, round_up(std::max<uint64_t>(allocation.mapped().bytes, 1), kAllocationAlignment)});
  if (pages.range.residence == Residence::device && pages.content) mapped_bytes_ -= pages.range.bytes;
  addresses_.give(pages.range);
  pages_.erase(entry);
}

void MemorySpace::release_all() {
  const std::lock_guard lock(mutex_);
  allocations_.clear();
  pages_.clear();
  addresses_ = FreeRanges(kGpuAddresses);
  mapped_bytes_ = 0;
  heap_ = Buffer();
}

std::optional<LiveAllocation> MemorySpace::allocation_at(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entry_at(allocations_, address, std::identity());
  return entry != allocations_.end() ? std::optional(entry->second) : std::nullopt;
}

std::optional<LiveAllocation> MemorySpace::reachable_at(Address address) {
  {
    const std::lock_guard lock(mutex_);
    if (address - emu::kDeviceHeapAddress < heap_bytes_) {
      if (heap_.size() == 0) {
        heap_ = Buffer(heap_bytes_);
        std::memcpy(heap_.data(), &heap_bytes_, sizeof heap_bytes_);
      }
      return LiveAllocation{{{emu::kDeviceHeapAddress, heap_bytes_}, heap_.data()}};
    }
    const auto entry = entry_at(pages_, address, [](const Pages& pages) { return pages.range; });
    if (entry != pages_.end() && entry->second.content) return entry->second.range;
  }
  return allocation_at(address);
}

uint64_t MemorySpace::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return capacity_ - mapped_bytes_;
}

bool MemorySpace::set_heap_bytes(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (heap_.size() != 0 || bytes > capacity_) return false;
  heap_bytes_ = round_up(std::max(bytes, kGpuPageBytes), kAllocationAlignment);
  return true;
}

}  // namespace warpglass::live
