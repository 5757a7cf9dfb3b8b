#include "emu/memory/global_memory.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "emu/fault.h"
#include "emu/memory/device_heap.h"
#include "emu/memory/missing_value.h"
#include "emu/memory/operand_sample.h"

namespace warpglass::emu {
namespace {

// In place of a poison: slices of one round stored here, in an order that threads decided.
constexpr uint8_t kContested = 255;
constexpr uint32_t kUsedWordBytes = 4;
// An allocation may be larger than the host's memory.
constexpr uint64_t kLazySegmentBytes = 32 << 20;
constexpr auto kRelaxed = std::memory_order_relaxed;

template <class T>
std::atomic_ref<T> element_of(Buffer& buffer, uint64_t index) {
  return std::atomic_ref<T>(reinterpret_cast<T*>(buffer.data())[index]);
}

// The first index and the one past the last, in units that lie alike in every segment.
std::pair<uint64_t, uint64_t> sectors_of(const Segment& segment, Address address, uint64_t bytes) {
  const uint64_t first = segment.address / kSectorBytes;
  return {address / kSectorBytes - first, (address + bytes - 1) / kSectorBytes - first + 1};
}

template <class Visit>
void for_each_stored_chunk(const Segment& segment, Visit visit) {
  for (uint64_t chunk = 0; chunk < segment.stored_chunks.size(); ++chunk) {
    const uint64_t offset = chunk * Segment::kChunkBytes;
    if (segment.stored_chunks.data()[chunk] != 0) visit(offset, std::min(Segment::kChunkBytes, segment.bytes - offset));
  }
}

}  // namespace

GlobalMemory::GlobalMemory(std::vector<Region>& regions, const MemorySource& source, const LazyMemory* lazy,
                           const LiveMemory* live, RegionReader read_regions, std::function<void()> finish_reading)
    : regions_(regions),
      source_(source),
      lazy_(lazy),
      live_(live),
      read_regions_(std::move(read_regions)),
      finish_reading_(std::move(finish_reading)) {
  for (Region& region : regions) {
    if (read_regions_) region.content = Buffer(region.bytes);
    if (region.content.size() != region.bytes) throw InputError("the region at {:#x} has no content", region.address);
    if (region.bytes == 0) continue;
    Segment& segment = add(region);
    if (read_regions_) segment.filled_chunks = Buffer(divide_up(segment.bytes, Segment::kChunkBytes));
  }
}

Segment& GlobalMemory::add(Region& region) {
  return segments_[region.end()] = {{region.address, region.bytes}, region.content.data()};
}

void GlobalMemory::add_private(Address address, std::string_view content) {
  add(private_.emplace_back(Region{{address, content.size()}, false, Buffer(content)}));
}

void GlobalMemory::prepare(Segment& segment) const {
  const uint64_t sectors = segment.bytes / kSectorBytes + 2;
  segment.stored_chunks = Buffer(divide_up(segment.bytes, Segment::kChunkBytes));
  segment.originals = Buffer();
  segment.poisons = Buffer(bookkeeping_.tracks_poison || bookkeeping_.detects_races ? sectors : 0);
  segment.slices = Buffer(bookkeeping_.detects_races ? sectors * 2 * sizeof(uint32_t) : 0);
  segment.poisoned = false;
}

void GlobalMemory::begin_run(const Bookkeeping& bookkeeping) {
  bookkeeping_ = bookkeeping;
  bookkeeping_.undoes |= static_cast<bool>(source_);
  operand_sample_ = std::make_shared<OperandSample>();
  for (auto& entry : segments_) {
    Segment& segment = entry.second;
    for_each_stored_chunk(segment, [&](uint64_t offset, uint64_t bytes) {
      std::memcpy(segment.content + offset, segment.originals.data() + offset, bytes);
    });
    prepare(segment);
  }
}

Segment& GlobalMemory::find(Address address) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (source_ || lazy_ != nullptr || live_ != nullptr) lock.lock();
  const auto next = segments_.upper_bound(address);
  if (next != segments_.end() && next->second.holds(address, 1)) return next->second;
  const AddressRange heap = {kDeviceHeapAddress, kDefaultDeviceHeapBytes};
  const bool is_on_heap = address - heap.address < heap.bytes;
  if (Segment* const live = live_ != nullptr ? add_live(address) : nullptr) return *live;
  if (Segment* const lazy = lazy_ != nullptr && !is_on_heap ? add_lazy(address) : nullptr) return *lazy;
  if (Segment* const fetched = source_ ? add_fetched(address) : nullptr) return *fetched;
  if (is_on_heap && !bookkeeping_.locks_atomics) return add_blank(unclaimed_part(heap, address));
  throw KernelFault(Fault::stray_address, "stray address: {:#x} is in no {}", address,
                    live_ != nullptr || source_ ? "allocation" : "region of the snapshot");
}

Segment* GlobalMemory::add_fetched(Address address) {
  std::optional<Region> piece = source_(address);
  if (!piece) return nullptr;
  const auto after_start = segments_.upper_bound(piece->address);
  if (address - piece->address >= piece->bytes || piece->content.size() != piece->bytes ||
      (after_start != segments_.end() && after_start->second.address < piece->end())) {
    throw KernelError("the memory fetched for {:#x} misses it or overlaps other memory", address);
  }
  Segment& segment = add(fetched_.emplace_back(std::move(*piece)));
  prepare(segment);
  return &segment;
}

AddressRange GlobalMemory::unclaimed_part(AddressRange allocation, Address address) const {
  const Address aligned = address / kLazySegmentBytes * kLazySegmentBytes;
  Address start = std::max(allocation.address, aligned);
  Address end = std::min(allocation.end(), aligned + kLazySegmentBytes);
  const auto next = segments_.upper_bound(address);
  if (next != segments_.end()) end = std::min(end, next->second.address);
  if (next != segments_.begin()) start = std::max(start, std::prev(next)->first);
  return {start, address < end ? end - start : 0};
}

Segment& GlobalMemory::add_blank(AddressRange range) {
  Segment& segment = add(private_.emplace_back(Region{range, false, Buffer(range.bytes)}));
  prepare(segment);
  return segment;
}

Segment* GlobalMemory::add_lazy(Address address) {
  const std::optional<AddressRange> allocation = lazy_->allocation_at(address);
  const AddressRange part = allocation ? unclaimed_part(*allocation, address) : AddressRange();
  if (part.bytes == 0) return nullptr;
  Segment& segment = add_blank(part);
  segment.filled_chunks = Buffer(segment.stored_chunks.size());
  segment.used_words = Buffer(sectors_of(segment, part.address, part.bytes).second);
  return &segment;
}

Segment* GlobalMemory::add_live(Address address) {
  const std::optional<MappedRange> mapped = (*live_)(address);
  if (!mapped) return nullptr;
  const AddressRange part = unclaimed_part(*mapped, address);
  Segment& segment = segments_[part.end()] = {part, mapped->content + (part.address - mapped->address)};
  prepare(segment);
  return &segment;
}

void GlobalMemory::mark_used(Segment& segment, Address address, uint64_t bytes, bool loads) const {
  const auto [first, end] = sectors_of(segment, address, bytes);
  const bool can_read = static_cast<bool>(lazy_->read);
  for (uint64_t sector = first; sector < end && (loads || !can_read); ++sector) {
    const int from = sector == first ? address % kSectorBytes / kUsedWordBytes : 0;
    const int to = (sector + 1 == end ? (address + bytes - 1) % kSectorBytes : kSectorBytes - 1) / kUsedWordBytes;
    const uint8_t words = (2 << to) - (1 << from);
    const auto used = element_of<uint8_t>(segment.used_words, sector);
    if ((used.load(kRelaxed) & words) == words) continue;
    if (loads && !can_read) {
      throw KernelError(
          "the lean capture lacks the memory at {:#x}, which an address or a branch depends on here; capture it "
          "without --lean",
          address);
    }
    used.fetch_or(words, kRelaxed);
  }
}

void GlobalMemory::fill_regions() {
  const std::lock_guard lock(mutex_);
  for (Region& region : regions_) {
    if (region.bytes == 0 || segments_.at(region.end()).is_filled) continue;
    read_regions_(region.address, region.content.span());
    std::atomic_ref(segments_.at(region.end()).is_filled).store(true, std::memory_order_release);
  }
  finish_reading();
}

void GlobalMemory::finish_reading() {
  if (finish_reading_) finish_reading_();
}

void GlobalMemory::fill(Segment& segment, Address address, uint64_t bytes, bool loads) {
  if (finish_reading_) return fill_regions();
  if (segment.is_lazy()) mark_used(segment, address, bytes, loads);
  const RegionReader& read = segment.is_lazy() ? lazy_->read : read_regions_;
  if (!read) return;
  const uint64_t last = address + bytes - 1 - segment.address;
  for (uint64_t chunk = (address - segment.address) / Segment::kChunkBytes; chunk <= last / Segment::kChunkBytes;
       ++chunk) {
    const auto filled = element_of<uint8_t>(segment.filled_chunks, chunk);
    if (filled.load(std::memory_order_acquire) != 0) continue;
    const std::lock_guard lock(segment.is_lazy() ? mutex_ : chunk_mutexes_[chunk % chunk_mutexes_.size()]);
    if (filled.load(kRelaxed) != 0) continue;
    const uint64_t offset = chunk * Segment::kChunkBytes;
    read(segment.address + offset, {segment.content + offset, std::min(Segment::kChunkBytes, segment.bytes - offset)});
    filled.store(1, std::memory_order_release);
  }
}

std::vector<AddressRange> GlobalMemory::loaded() const {
  std::vector<AddressRange> ranges;
  for (const auto& [end, segment] : segments_) {
    if (segment.filled_chunks.view().find(1) == std::string_view::npos) continue;
    const Address origin = segment.address / kSectorBytes * kSectorBytes;
    const std::string_view used = segment.used_words.view();
    for (size_t first = 0, last = 0; (first = used.find_first_not_of('\0', last)) != std::string_view::npos;) {
      last = std::min(used.find('\0', first), used.size());
      const Address from =
          origin + first * kSectorBytes + Address{kUsedWordBytes} * std::countr_zero<uint8_t>(used[first]);
      const Address to =
          origin + last * kSectorBytes - Address{kUsedWordBytes} * std::countl_zero<uint8_t>(used[last - 1]);
      ranges.push_back({std::max(from, segment.address), std::min(to, end) - std::max(from, segment.address)});
    }
  }
  return joined(std::move(ranges));
}

std::vector<Region> GlobalMemory::copy_of(const std::vector<AddressRange>& ranges) const {
  std::vector<Region> copies;
  for (const AddressRange& range : ranges) {
    for (Address at = range.address; at < range.end();) {
      const Segment& segment = segments_.upper_bound(at)->second;
      const uint64_t bytes = std::min(range.end(), segment.end()) - at;
      if (segment.is_lazy())
        copies.push_back({{at, bytes}, true, Buffer({segment.content + (at - segment.address), bytes})});
      at += bytes;
    }
  }
  return copies;
}

bool GlobalMemory::read_original(Address address, std::span<char> into) const {
  const auto next = segments_.upper_bound(address);
  if (next == segments_.end() || next->second.is_lazy() || !next->second.holds(address, into.size())) return false;
  const Segment& segment = next->second;
  if (segment.filled_chunks.size() != 0 && !segment.is_filled) {
    read_regions_(address, into);
    return true;
  }
  for (uint64_t at = 0, offset = address - segment.address; at < into.size(); ++at, ++offset) {
    const bool was_stored = segment.stored_chunks.data()[offset / Segment::kChunkBytes] != 0;
    into[at] = was_stored ? segment.originals.data()[offset] : segment.content[offset];
  }
  return true;
}

// A load and a store each leave their mark and then look for the other's, so one of two that race sees it.
void GlobalMemory::note_load(Segment& segment, Address address, uint64_t bytes, uint32_t slice) const {
  if (!bookkeeping_.detects_races && !std::atomic_ref(segment.poisoned).load(kRelaxed)) return;
  const auto [first, end] = sectors_of(segment, address, bytes);
  for (uint64_t sector = first; sector < end; ++sector) {
    const uint8_t poison = element_of<uint8_t>(segment.poisons, sector).load(kRelaxed);
    if (poison == kContested) throw RaceBetweenThreads{};
    if (poison != 0) throw MissingValue{poison};
    if (!bookkeeping_.detects_races) continue;
    const auto loader = element_of<uint32_t>(segment.slices, 2 * sector + 1);
    const uint32_t earlier = loader.load();
    if (earlier != slice && earlier != round_ && loader.exchange(slice) >= round_) loader.store(round_);
    const uint32_t storer = element_of<uint32_t>(segment.slices, 2 * sector).load();
    if (storer >= round_ && storer != slice) throw RaceBetweenThreads{};
  }
}

void GlobalMemory::note_store(Segment& segment, Address address, uint64_t bytes, uint32_t slice, uint8_t poison) {
  if (poison == 0 && bookkeeping_.undoes) {
    const uint64_t offset = address - segment.address;
    for (uint64_t chunk = offset / Segment::kChunkBytes; chunk <= (offset + bytes - 1) / Segment::kChunkBytes;
         ++chunk) {
      if (element_of<uint8_t>(segment.stored_chunks, chunk).load(std::memory_order_acquire) == 0)
        keep_original(segment, chunk);
    }
  }
  const auto [first, end] = sectors_of(segment, address, bytes);
  if (poison != 0 && bookkeeping_.tracks_poison) {
    if (!std::atomic_ref(segment.poisoned).load(kRelaxed)) std::atomic_ref(segment.poisoned).store(true, kRelaxed);
    for (uint64_t sector = first; sector < end; ++sector)
      element_of<uint8_t>(segment.poisons, sector).store(poison, kRelaxed);
  }
  for (uint64_t sector = first; sector < end && bookkeeping_.detects_races; ++sector) {
    const auto storer = element_of<uint32_t>(segment.slices, 2 * sector);
    if (storer.load() != slice && storer.exchange(slice) >= round_ && poison == 0)
      element_of<uint8_t>(segment.poisons, sector).store(kContested, kRelaxed);
    const uint32_t loader = element_of<uint32_t>(segment.slices, 2 * sector + 1).load();
    if (loader >= round_ && loader != slice) throw RaceBetweenThreads{};
  }
}

void GlobalMemory::keep_original(Segment& segment, uint64_t chunk) {
  const std::lock_guard lock(mutex_);
  const auto stored = element_of<uint8_t>(segment.stored_chunks, chunk);
  if (stored.load(kRelaxed) != 0) return;
  if (segment.originals.size() == 0) segment.originals = Buffer(segment.bytes);
  const uint64_t offset = chunk * Segment::kChunkBytes;
  std::memcpy(segment.originals.data() + offset, segment.content + offset,
              std::min(Segment::kChunkBytes, segment.bytes - offset));
  stored.store(1, std::memory_order_release);
}

std::vector<Region> GlobalMemory::finish() {
  std::vector<Region> before;
  for (Region& piece : fetched_) {
    const Segment& segment = segments_.at(piece.end());
    piece.written = segment.originals.size() != 0;
    Region& original = before.emplace_back(piece);
    for_each_stored_chunk(segment, [&](uint64_t offset, uint64_t bytes) {
      std::memcpy(original.content.data() + offset, segment.originals.data() + offset, bytes);
    });
    regions_.push_back(std::move(piece));
  }
  for (std::vector<Region>* const list : {&before, &regions_})
    std::sort(list->begin(), list->end(), [](const Region& a, const Region& b) { return a.address < b.address; });
  return before;
}

}  // namespace warpglass::emu
