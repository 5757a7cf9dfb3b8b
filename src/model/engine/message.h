#pragma once

#include "base/units.h"
#include "model/engine/time.h"

namespace warpglass {

using UnitId = uint16_t;
// A launch, copy or memset, numbered in the order that the device got them.
using NodeId = uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;
using SectorMask = uint8_t;
inline constexpr SectorMask kWholeLine = 0xf;

// The number of a 128-byte line of memory.
struct LineKind : PlaceKind {};
using LineAddress = Distinct<LineKind, uint64_t>;

constexpr uint64_t number_of(LineAddress line) { return static_cast<uint64_t>(line); }
constexpr LineAddress line_holding(Address byte) { return LineAddress(byte / kLineBytes); }
constexpr Address first_byte_of(LineAddress line) { return number_of(line) * kLineBytes; }

// By which a unit knows the reply to its request.
struct TagKind : NameKind {};
using MessageTag = Distinct<TagKind, uint32_t>;

constexpr uint32_t number_of(MessageTag tag) { return static_cast<uint32_t>(tag); }

// Code and local memory get line numbers from here on, where no program's addresses lie.
inline constexpr LineAddress kFirstPrivateLine = LineAddress(uint64_t{1} << 44);

// Lines from here on lie past any 64-bit address. No memory backs them, so their write-backs take no time.
inline constexpr LineAddress kFirstUnbackedLine = LineAddress(uint64_t{1} << 57);
inline constexpr LineAddress kFirstProfilerLine = kFirstUnbackedLine;

// Set in the number of a line of the host's memory, between an SM and the link to the host.
inline constexpr uint64_t kHostLineBit = uint64_t{1} << 58;

// A reply carries its request's tag.
enum class MessageKind : uint8_t {
  // Toward memory.
  read,  // `amount` is kFillsWholeLine, or less
  bulk_read,
  multicast_read,  // the LRC leaves it alone
  write,           // `amount` is the mask of the sectors that it writes only in part
  atomic,          // `amount` passes through the atomic unit; it is answered with data
  reduction,       // the same, answered as a write
  fetch_code,
  fetch_constant,
  write_back,         // from a slice to DRAM
  urgent_write_back,  // the same, of a line that a store has pushed past the dirty limit
  // Back from it.
  data,  // from a slice, `amount` is the length of its queue in cycles
  bulk_data,
  fetched,
  write_done,
  writes_backed_up,  // from a DRAM channel to a slice; it carries the cycle by which it will have caught up
  // Between the block scheduler and an SM; the tag is the block's slot.
  start_block,
  block_done,  // `amount` holds BlockEnd flags
  warps_done,  // as many as one block of its launch has
  // Between the SMs of a cluster: see ClusterLink.
  remote_request,
  remote_reply,
  remote_update,
  multicast_data,
  cluster_arrival,
  // Between SMs and the SpinWaitMonitor.
  store_seen,
  await_stores,
  stores_arrived,
  // More between the block scheduler and an SM.
  writes_landed,    // for as many ended blocks as the tag says; it carries when
  block_triggered,  // it lets its launch's dependents start
  release_block,    // the launches that its own depends on have ended; the tag is its slot
  other_launch,     // one is starting somewhere; `amount` is 1 if it empties the caches of constants too
  // From the front end.
  start_copy,
  copy_done,     // back to it; it carries when the copy began
  drain_writes,  // to a DRAM channel: nothing is running
  // From a line's home to the slice that has a copy.
  invalidate,
  // For policies.
  requester,  // see hosting/requester.h
  prefetch,   // from a slice's prefetcher to the line's slice
};

// A read that misses in L2 brings the rest of its line there too.
inline constexpr uint16_t kFillsWholeLine = kLineBytes / kSectorBytes;
// Added to a read's `amount` on its way to the GPC: it is sent to L2 whoever else reads its line.
inline constexpr uint16_t kBypassesLrc = 1 << 15;

enum BlockEnd : uint16_t { kWritesInFlight = 1, kHadTriggered = 2 };

// A message that is about no line carries a number in its place: a cycle, or the address of a word.
constexpr LineAddress carrying(uint64_t number) { return LineAddress(number); }

// It has no unions, since the compiler would then build each one on the stack and copy it.
struct Message {
  uint64_t carried() const { return number_of(address); }

  LineAddress address = {};
  Cycle time = 0;  // of arrival
  MessageTag tag = {};
  UnitId source = 0;  // the sender
  UnitId origin = 0;  // the unit that began the exchange
  uint16_t amount = 0;
  MessageKind kind = MessageKind::read;
  SectorMask sectors = 0;
  NodeId node = 0;  // whose work it is
};

constexpr uint32_t sector_count(SectorMask sectors) { return std::popcount<uint8_t>(sectors & kWholeLine); }

// The sectors that a range of bytes inside one line touches, and those that it covers whole.
constexpr SectorMask sectors_touching(Address from, Address to) {
  return (2 << (to - 1) % kLineBytes / kSectorBytes) - (1 << from % kLineBytes / kSectorBytes);
}
constexpr SectorMask sectors_within(Address from, Address to) {
  const Address first = round_up<Address>(from, kSectorBytes);
  const Address end = to / kSectorBytes * kSectorBytes;
  return first < end ? sectors_touching(first, end) : 0;
}

// The sector-sized pieces of data that a request carries. A partly written sector also needs its byte mask, until the
// whole line is cheaper. An atomic that returns its value takes twice the room of one that does not.
constexpr uint32_t flits_of(const Message& request) {
  switch (request.kind) {
    case MessageKind::write:
      return std::min(sector_count(request.sectors) + sector_count(request.amount), sector_count(kWholeLine));
    case MessageKind::atomic:
      return 2 * std::min<uint32_t>(request.amount, kWarpLanes);
    case MessageKind::reduction:
      return std::min<uint32_t>(request.amount, kWarpLanes);
    default:
      return 0;
  }
}

}  // namespace warpglass
