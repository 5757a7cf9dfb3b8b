#pragma once

#include <map>
#include <vector>

#include "capture/device.h"
#include "launch/snapshot.h"

namespace warpglass {

// A GPU's memory before a launch, copied as it is asked for.
class MemoryImage {
 public:
  explicit MemoryImage(Device& device) : device_(device) {}

  // Memory that the device does not have, and so never changes.
  void add_made_up(Region region);

  const Allocation* allocation_at(Address address);
  // Every one that was found so far.
  const std::map<Address, Allocation>& allocations() const { return allocations_; }

  // The page that holds `address`, cut to its allocation.
  std::optional<AddressRange> page_at(Address address);

  // Ranges may span neighbouring allocations. What was loaded once is never read from the device again.
  void load(AddressRange range);
  Region region(AddressRange range);

  // What the device holds now.
  Buffer current(AddressRange range);

 private:
  const Region& chunk_at(Address address);
  const Allocation& known_allocation_at(Address address);

  Device& device_;
  std::map<Address, Allocation> allocations_;
  std::map<Address, Region> chunks_;
  std::map<Address, AddressRange> made_up_;
};

}  // namespace warpglass
