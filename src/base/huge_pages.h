#pragma once

namespace warpglass {

// The model's state is scattered over tens of MiB, where small pages cost it a tenth of its speed in misses of the
// host's TLB. This tunes the whole process's allocator, so only a program may call it, and before it starts threads.
void put_heap_on_huge_pages();

}  // namespace warpglass
