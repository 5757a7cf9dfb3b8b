#pragma once

#include <cstring>

#include "base/error.h"
#include "capture/device.h"
#include "launch/snapshot.h"

namespace warpglass {

// A GPU that holds the stored saxpy launch's two arrays in the middle of one large allocation.
class FakeDevice : public Device {
 public:
  static constexpr uint64_t kMargin = 1 << 20;

  FakeDevice() : stored_(read_snapshot(kFolder)), result_(read_gpu_result(kFolder, stored_).value()) {
    const Address start = x().address - kMargin;
    allocate({start, y().end() + kMargin - start});
    for (const Region& region : stored_.regions) write(region.address, region.content.view());
  }

  const Region& x() const { return stored_.regions[0]; }
  const Region& y() const { return stored_.regions[1]; }

  Snapshot launch() const {
    Snapshot launch = stored_;
    launch.regions.clear();
    return launch;
  }

  // Leaves what a real GPU left.
  void run() { write(y().address, result_[1].view()); }

  void allocate(AddressRange range) { allocations_.push_back({range, false, Buffer(range.bytes)}); }
  void write(Address address, std::string_view bytes) { bytes.copy(at(address, bytes.size()), bytes.size()); }

  const DeviceInfo& info() const override { return device_info; }

  std::optional<Allocation> allocation_at(Address address) override {
    for (const Region& region : allocations_) {
      if (address - region.address < region.bytes) return Allocation{region, true, false, is_peer};
    }
    return std::nullopt;
  }

  void read(Address address, std::span<char> into) override {
    std::memcpy(into.data(), at(address, into.size()), into.size());
  }

  std::optional<uint64_t> checksum(AddressRange words) override {
    const auto* const first = reinterpret_cast<const uint32_t*>(at(words.address, words.bytes));
    uint64_t sum = 0;
    for (uint64_t i = 0; i < words.bytes / 4; ++i)
      sum += first[i] == 0 ? 0 : first[i] * checksum_weight(words.address + 4 * i);
    return sum;
  }

  DeviceInfo device_info = {0, "NVIDIA H100 80GB HBM3", 90, 132};
  bool is_peer = false;  // its memory is another GPU's

 private:
  static constexpr const char* kFolder = "tests/data/launches/saxpy_small";

  char* at(Address address, uint64_t bytes) {
    for (Region& region : allocations_) {
      if (address >= region.address && address + bytes <= region.end())
        return region.content.data() + (address - region.address);
    }
    throw KernelError("{} bytes at {:#x} are not in one allocation", bytes, address);
  }

  Snapshot stored_;
  GpuResult result_;
  std::vector<Region> allocations_;
};

inline uint64_t bytes_in(const Snapshot& snapshot) {
  uint64_t bytes = 0;
  for (const Region& region : snapshot.regions) bytes += region.bytes;
  return bytes;
}

}  // namespace warpglass
