#pragma once

#include <vector>

#include "capture/device.h"
#include "capture/work_order.h"
#include "inject/capture/driver.h"

namespace warpglass::inject {

// One context. What it creates in the driver goes with the context.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(CUcontext context);

  const DeviceInfo& info() const override { return info_; }
  std::optional<Allocation> allocation_at(Address address) override;
  void read(Address address, std::span<char> into) override;
  std::optional<uint64_t> checksum(AddressRange words) override;

  CUcontext context() const { return context_; }
  ContextId id() const { return {context_, info_.ordinal, green_number_}; }
  // The SMs of a green context; 0 for the whole GPU.
  uint32_t share() const { return share_; }
  // It waits for no stream of the program's.
  CUstream own_stream();
  // Set once checksums have proved impossible.
  const std::string& checksum_problem() const { return checksum_problem_; }

  // The driver does not always count a module's variables as allocations.
  void add_variable(AddressRange variable);

  void note_host_copy(AddressRange destination);
  std::vector<AddressRange> take_host_copies();

 private:
  void load_checksum_kernel();

  CUcontext context_;
  DeviceInfo info_;
  uint32_t share_ = 0;
  uint64_t green_number_ = 0;
  CUstream stream_ = nullptr;
  CUfunction checksum_kernel_ = nullptr;
  CUdeviceptr checksum_total_ = 0;
  std::string checksum_problem_;
  std::vector<AddressRange> variables_;
  std::vector<AddressRange> host_copies_;
};

}  // namespace warpglass::inject
