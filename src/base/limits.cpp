#include "base/limits.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

uint64_t usable_memory() {
  struct sysinfo machine = {};
  rlimit cap = {};
  if (sysinfo(&machine) != 0 || getrlimit(RLIMIT_AS, &cap) != 0) return UINT64_MAX;
  return std::min<uint64_t>((machine.totalram + machine.totalswap) * machine.mem_unit, cap.rlim_cur);
}

}  // namespace

void require_piece(uint64_t bytes, const std::string& source) {
  if (bytes > kMostPieceBytes)
    throw InputError("{} is too large: it holds a piece of more than {} MiB", source, kMostPieceBytes >> 20);
}

void require_memory(uint64_t bytes, const std::string& source) {
  if (const uint64_t usable = usable_memory(); bytes > usable) {
    throw InputError("{} needs {} MiB of memory, and this process can have {}", source, with_commas(bytes >> 20),
                     with_commas(usable >> 20));
  }
}

}  // namespace warpglass
