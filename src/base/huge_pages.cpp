#include "base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <climits>
#include <cstdint>
#include <cstdlib>

namespace warpglass {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;
constexpr size_t kHeapBytes = 256 << 20;  // of addresses; pages come as they are used
constexpr int kDefaultMostMappings = 65536;

bool is_capped(int resource) {
  rlimit cap = {};
  return getrlimit(resource, &cap) != 0 || cap.rlim_cur != RLIM_INFINITY;
}

}  // namespace

// One large block extends the heap, which keeps the advice once the block is freed.
void put_heap_on_huge_pages() {
  if (is_capped(RLIMIT_AS) || is_capped(RLIMIT_DATA)) return;
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_MMAP_THRESHOLD, kHugePageBytes);
  mallopt(M_MMAP_MAX, 0);
  if (char* const block = static_cast<char*>(std::malloc(kHeapBytes))) {
    madvise(block + -reinterpret_cast<uintptr_t>(block) % kHugePageBytes, kHeapBytes - kHugePageBytes, MADV_HUGEPAGE);
    std::free(block);
  }
  mallopt(M_MMAP_MAX, kDefaultMostMappings);
}

}  // namespace warpglass
