// The memory of a GPU that a running program uses. It lasts from launch to launch.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "emu/memory/global_memory.h"
#include "workload/workload.h"

namespace warpglass::live {

// The host can use all but `device` memory at the same address.
enum class Residence : uint8_t { device, managed, pinned };

struct LiveAllocation : emu::MappedRange {
  Residence residence = Residence::device;
  bool is_borrowed = false;  // the program owns its bytes

  char* host_of(Address at) const { return content + (at - address); }
};

// First fit, lowest address first.
class FreeRanges {
 public:
  explicit FreeRanges(AddressRange all) : bytes_at_{{all.address, all.bytes}} {}
  std::optional<Address> take(uint64_t bytes);
  void give(AddressRange range);

 private:
  std::map<Address, uint64_t> bytes_at_;
};

// Like the driver, it maps 2 MiB pages and packs small allocations into them. A kernel can reach all of a page, so an
// access a little past an array works here as it does on a GPU. Addresses are the same in every run. Any thread may
// call.
class MemorySpace {
 public:
  explicit MemorySpace(uint64_t capacity);

  // Throws std::bad_alloc if the GPU or the host has no room.
  LiveAllocation allocate(uint64_t bytes, Residence residence);
  // Gives bytes of the host a device address, as if they had been allocated there.
  LiveAllocation borrow_as_device(std::span<char> bytes);
  // Makes them pinned memory, at their own address. Nothing if some of them are already.
  std::optional<LiveAllocation> borrow_as_pinned(std::span<char> bytes);
  // Takes the start of any of those.
  void release(Address address);
  void release_all();

  std::optional<LiveAllocation> allocation_at(Address address) const;
  // What a kernel can use around this address.
  std::optional<LiveAllocation> reachable_at(Address address);
  static bool is_device_address(Address address);

  uint64_t capacity() const { return capacity_; }
  uint64_t free_bytes() const;
  uint64_t heap_bytes() const { return heap_bytes_; }
  // False once a kernel has used the heap.
  bool set_heap_bytes(uint64_t bytes);

 private:
  struct Pages {
    LiveAllocation range;
    std::shared_ptr<char> content;    // none if they only reserve addresses
    std::optional<FreeRanges> spare;  // if small allocations share them
  };

  LiveAllocation place(uint64_t bytes, Residence residence, bool needs_content);
  Pages& map_pages(uint64_t bytes, Residence residence, bool needs_content);

  const uint64_t capacity_;
  uint64_t mapped_bytes_ = 0;
  uint64_t heap_bytes_;
  Buffer heap_;
  mutable std::mutex mutex_;
  FreeRanges addresses_;
  std::map<Address, Pages> pages_;
  std::map<Address, LiveAllocation> allocations_;
};

}  // namespace warpglass::live
