#include "capture/memory_image.h"

#include <algorithm>

#include "base/error.h"
#include "launch/page_store.h"

namespace warpglass {
namespace {

// A copy from the GPU costs about the same for any size up to this.
constexpr uint64_t kChunkBytes = 64 << 10;

template <class Range>
const Range* range_holding(const std::map<Address, Range>& ranges, Address address) {
  const auto next = ranges.upper_bound(address);
  return next != ranges.begin() && address < std::prev(next)->second.end() ? &std::prev(next)->second : nullptr;
}

AddressRange aligned_piece(const AddressRange& whole, Address address, uint64_t size) {
  const Address aligned = address / size * size;
  const Address start = std::max(aligned, whole.address);
  return {start, std::min(aligned + size, whole.end()) - start};
}

}  // namespace

void MemoryImage::add_made_up(Region region) {
  const AddressRange range = {region.address, region.bytes};
  made_up_[range.address] = range;
  allocations_[range.address] = {range, false};
  chunks_[range.address] = std::move(region);
}

const Allocation* MemoryImage::allocation_at(Address address) {
  if (const Allocation* const known = range_holding(allocations_, address)) return known;
  const std::optional<Allocation> found = device_.allocation_at(address);
  return found ? &(allocations_[found->address] = *found) : nullptr;
}

const Allocation& MemoryImage::known_allocation_at(Address address) {
  const Allocation* const allocation = allocation_at(address);
  if (allocation == nullptr) throw KernelError("no allocation holds the address {:#x}", address);
  return *allocation;
}

std::optional<AddressRange> MemoryImage::page_at(Address address) {
  const Allocation* const allocation = allocation_at(address);
  if (allocation == nullptr) return std::nullopt;
  return aligned_piece(*allocation, address, kStorePageBytes);
}

const Region& MemoryImage::chunk_at(Address address) {
  if (const Region* const known = range_holding(chunks_, address)) return *known;
  const AddressRange range = aligned_piece(known_allocation_at(address), address, kChunkBytes);
  Region chunk = {range, false, Buffer(range.bytes)};
  device_.read(range.address, chunk.content.span());
  return chunks_[range.address] = std::move(chunk);
}

void MemoryImage::load(AddressRange range) {
  for (Address at = range.address; at < range.end();) at = chunk_at(at).end();
}

Region MemoryImage::region(AddressRange range) {
  Region result = {range, false, Buffer(range.bytes)};
  for (Address at = range.address; at < range.end();) {
    const Region& chunk = chunk_at(at);
    at += chunk.content.view().copy(result.content.data() + (at - range.address), range.end() - at, at - chunk.address);
  }
  return result;
}

Buffer MemoryImage::current(AddressRange range) {
  if (range_holding(made_up_, range.address) != nullptr) return region(range).content;
  Buffer content(range.bytes);
  for (Address at = range.address; at < range.end();) {
    const Address end = std::min(known_allocation_at(at).end(), range.end());
    device_.read(at, content.span().subspan(at - range.address, end - at));
    at = end;
  }
  return content;
}

}  // namespace warpglass
