#include "emu/memory/shared_memory.h"

#include "base/units.h"
#include "emu/fault.h"

namespace warpglass::emu {

// Hardware allots whole lines, and kernels do read to the end of theirs.
SharedMemory::SharedMemory(uint32_t bytes, bool shadowed) : content_(round_up(bytes, kLineBytes)) {
  if (shadowed) shadow.reset(size());
}

void SharedMemory::clear(int fill) {
  if (std::exchange(used_, true) || fill != 0) std::memset(content_.data(), fill, size());
  if (shadow.is_kept()) shadow.reset(size());
}

void SharedMemory::reject(uint64_t offset, uint64_t bytes) const {
  throw KernelFault(Fault::stray_address, "stray address: {} bytes at {:#x} of shared memory, which ends at {:#x}",
                    bytes, offset, size());
}

}  // namespace warpglass::emu
