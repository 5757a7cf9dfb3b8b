// All that capturing needs of a GPU. The injected library implements it with the driver, and tests with a fake.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/launch_header.h"

namespace warpglass {

struct Allocation : AddressRange {
  bool on_device = true;  // neither host nor managed memory
  bool on_host = false;   // pinned or mapped, and so reached over PCIe
  bool on_peer = false;   // another GPU's
};

struct DeviceInfo {
  int ordinal = 0;
  std::string name;
  int architecture = 90;
  int sms = 0;
};

// A range's checksum is the sum, over its aligned 32-bit words, of the word times this. Being a sum, its change can be
// predicted from the words that changed.
constexpr uint64_t checksum_weight(Address address) {
  const uint64_t product = address * 0x9e3779b97f4a7c15;
  return (product ^ (product >> 29)) | 1;
}

// Called from any thread, by one at a time. Failures are thrown.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual std::optional<Allocation> allocation_at(Address address) = 0;
  // The bytes lie in one allocation.
  virtual void read(Address address, std::span<char> into) = 0;
  // Computed where the memory is; nothing if the device cannot.
  virtual std::optional<uint64_t> checksum(AddressRange words) = 0;
};

}  // namespace warpglass
