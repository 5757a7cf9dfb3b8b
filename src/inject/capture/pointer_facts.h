#pragma once

#include "base/launch_header.h"
#include "inject/capture/driver.h"

namespace warpglass::inject {

// All zeros for an address that CUDA does not know.
struct PointerFacts {
  explicit PointerFacts(Address address) {
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void* values[] = {&type, &managed, &range.address, &range.bytes, &ordinal};
    driver().cuPointerGetAttributes(std::size(names), names, values, address);
  }

  bool on_device() const { return type == CU_MEMORYTYPE_DEVICE && managed == 0; }
  bool on_host() const { return type == CU_MEMORYTYPE_HOST && managed == 0; }
  bool on_peer(int gpu) const { return on_device() && ordinal >= 0 && ordinal != gpu; }

  unsigned type = 0;
  unsigned managed = 0;
  AddressRange range;
  int ordinal = -1;
};

}  // namespace warpglass::inject
