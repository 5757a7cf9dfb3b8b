#pragma once

#include "emu/memory/global_memory.h"

namespace warpglass::live {

// The writable mapping of this process that holds an address. A Triton kernel finds such addresses in tables of
// pointers to CPU tensors.
std::optional<emu::MappedRange> host_mapping_at(Address address);

}  // namespace warpglass::live
