#include "emu/memory/global_port.h"

#include <atomic>

namespace warpglass::emu {
namespace {

bool needs_content(const Segment& segment, const Touch& touch) {
  return segment.filled_chunks.size() != 0 && (touch.loads || (touch.stores && touch.poison == 0)) &&
         !std::atomic_ref(const_cast<bool&>(segment.is_filled)).load(std::memory_order_acquire);
}

}  // namespace

bool GlobalPort::must_note(const Segment& segment, const Touch& touch) const {
  const Bookkeeping& keeps = memory_.bookkeeping();
  if (needs_content(segment, touch)) return true;
  if (touch.stores &&
      (keeps.detects_races || (touch.poison != 0 ? keeps.tracks_poison : keeps.undoes || keeps.observer)))
    return true;
  return touch.loads &&
         (keeps.detects_races || std::atomic_ref(const_cast<bool&>(segment.poisoned)).load(std::memory_order_relaxed));
}

void GlobalPort::note(Segment& segment, Address address, uint64_t bytes, const Touch& touch) {
  if (needs_content(segment, touch)) memory_.fill(segment, address, bytes, touch.loads);
  if (touch.loads) memory_.note_load(segment, address, bytes, slice_);
  if (!touch.stores) return;
  memory_.note_store(segment, address, bytes, slice_, touch.poison);
  if (const StoreObserver* const observer = memory_.bookkeeping().observer)
    (*observer)(address, bytes, touch.instruction, touch.atomic);
}

std::unique_lock<std::mutex> GlobalPort::lock_atomics() {
  return memory_.bookkeeping().locks_atomics ? std::unique_lock(memory_.atomics_mutex())
                                             : std::unique_lock<std::mutex>();
}

}  // namespace warpglass::emu
