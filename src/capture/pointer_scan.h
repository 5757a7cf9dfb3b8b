#pragma once

#include "capture/memory_image.h"

namespace warpglass {

// The memory that a launch may reach, guessed without running it: what its parameters and constants point to, and what
// small tables there point to in turn. Allocations that do not fit in `most_bytes` give the bytes after each pointer.
std::vector<AddressRange> scan_for_memory(const Snapshot& launch, MemoryImage& memory, uint64_t most_bytes);

}  // namespace warpglass
