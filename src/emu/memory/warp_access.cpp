#include "emu/memory/warp_access.h"

#include <algorithm>

#include "emu/fault.h"
#include "emu/memory/operand_sample.h"
#include "emu/monitor.h"

namespace warpglass::emu {
namespace {

// The addresses of a warp.
struct Spread {
  const LaneLayout& layout;
  Address base;      // of the first lane
  bool far = false;  // some distance from it does not fit the layout

  Address at(int lane) const { return base + static_cast<int32_t>(layout.offsets[lane]); }
};

// One instruction's access, on its way through one space.
struct Locator {
  Warp& warp;
  const Op& op;
  const MemoryOperand& operand;
  LanePointers& pointers;
  const AtomicOperator* atomic;

  bool loads() const { return operand.reads && op.performs; }
  uint32_t alignment_mask() const { return operand.drops_low_bits ? ~(operand.bytes - 1U) : ~0U; }
};

// Accesses through one register mostly lie alike.
const LaneLayout& layout_of(const Locator& access, const Lanes& low_words, LaneMask lanes) {
  auto& recent = access.warp.cluster->recent_layouts;
  LaneLayout& layout = recent[access.operand.address.base.first.at / sizeof(Lanes) % recent.size()];
  const uint32_t origin = low_words[first_lane(lanes)];
  uint32_t changed = lanes ^ layout.lanes;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    const uint32_t offset = (low_words[lane] - origin) & ones_if(has_lane(lanes, lane));
    changed |= offset ^ std::exchange(layout.offsets[lane], offset);
  }
  if (changed != 0) {
    layout.lanes = lanes;
    layout.analyse();
  }
  return layout;
}

Address wide_address(const Warp& warp, const MemoryOperand& operand, int lane) {
  const Address exact = operand.address.wide_of_lane(warp, lane);
  return operand.drops_low_bits ? exact & ~Address{operand.bytes - 1U} : exact;
}

Spread measure_wide(const Locator& access, LaneMask lanes) {
  static constexpr Lanes kZeros = {};
  const AddressOperand& address = access.operand.address;
  const Lanes& low = address.base.at(access.warp, 0);
  const Lanes& high = address.wide_base ? address.base.at(access.warp, 1) : kZeros;
  const int first = first_lane(lanes);
  const auto displacement = static_cast<uint32_t>(address.displacement(access.warp));
  const uint32_t kept = access.alignment_mask();
  Lanes words;
  uint32_t far = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    words[lane] = (low[lane] + displacement) & kept;
    const uint32_t high_distance = high[lane] - high[first] + ones_if(low[lane] < low[first]);
    const auto distance = static_cast<int32_t>(low[lane] - low[first]);
    // A distance near the limit could wrap once its low bits are dropped.
    far |= ((high_distance ^ distance >> 31) | (distance >> 30 ^ distance >> 31)) & ones_if(has_lane(lanes, lane));
  }
  return {layout_of(access, words, lanes), wide_address(access.warp, access.operand, first), far != 0};
}

Spread measure_narrow(const Locator& access, uint32_t kept, LaneMask lanes) {
  const AddressOperand& address = access.operand.address;
  const Lanes& base = address.base.at(access.warp, 0);
  const auto displacement = static_cast<uint32_t>(address.displacement(access.warp));
  const int shift = address.scale_shift;
  Lanes words;
  for (int lane = 0; lane < kWarpLanes; ++lane) words[lane] = ((base[lane] << shift) + displacement) & kept;
  return {layout_of(access, words, lanes), words[first_lane(lanes)]};
}

[[noreturn, gnu::noinline]] void reject_misaligned(const Locator& access, const Spread& spread) {
  int lane = 0;
  while (lane < kWarpLanes - 1 && spread.at(lane) % access.operand.bytes == 0) ++lane;
  throw KernelFault(Fault::misaligned_address, "misaligned address: {:#x} for {} bytes", spread.at(lane),
                    access.operand.bytes);
}

[[gnu::noinline]] void tell_monitor(const Locator& access, Space space, const Spread& spread, LaneMask lanes) {
  if (space == Space::local) return;
  LaneAccesses accesses = {access.operand, space != Space::global, lanes};
  const Address rank = space == Space::shared ? access.warp.block->rank << kRankShift : 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) accesses.addresses[lane] = spread.at(lane) | rank;
  access.warp.cluster->monitor->access(access.warp, accesses);
}

void check_and_record(const Locator& access, Space space, const Spread& spread, LaneMask lanes) {
  if (((spread.base | spread.layout.offset_bits) & (access.operand.bytes - 1)) != 0) reject_misaligned(access, spread);
  if (access.warp.cluster->monitor) tell_monitor(access, space, spread, lanes);
  WarpRecorder& recorder = *access.warp.recorder;
  if (!spread.layout.strided)
    return recorder.add_patterned_access(space, lanes, spread.base, spread.layout.offsets, spread.layout.hash);
  recorder.add_strided_access(space, lanes, spread.base - int64_t{spread.layout.stride} * first_lane(lanes),
                              spread.layout.stride);
}

bool is_contiguous(const Locator& access, const Spread& spread, LaneMask lanes) {
  return lanes == kAllLanes && spread.layout.strided && spread.layout.stride == access.operand.bytes;
}

bool point_at(const Locator& access, char* base, const Spread& spread, LaneMask lanes) {
  if (!access.op.performs) return false;
  if (is_contiguous(access, spread, lanes)) {
    access.pointers[0] = base;
    return true;
  }
  for_each_bit(lanes,
               [&](int lane) { access.pointers[lane] = base + static_cast<int32_t>(spread.layout.offsets[lane]); });
  return false;
}

Touch touch_of(const Locator& access) {
  // What a reduction adds to matters only to whoever loads the sum.
  const bool loads = access.loads() && (access.atomic == nullptr || access.op.ordered);
  return {loads, access.operand.writes, access.op.poison, access.warp.pc, access.atomic};
}

[[gnu::noinline]] void locate_global_lanes(const Locator& access, LaneMask lanes) {
  const uint32_t bytes = access.operand.bytes;
  LaneAddresses addresses = {};
  for_each_bit(lanes, [&](int lane) {
    const Address address = addresses[lane] = wide_address(access.warp, access.operand, lane);
    if (address % bytes != 0)
      throw KernelFault(Fault::misaligned_address, "misaligned address: {:#x} for {} bytes", address, bytes);
    access.warp.cluster->global.for_each_piece(
        address, bytes, touch_of(access), [&](char* host, uint64_t at, uint64_t) {
          if (at != 0)
            throw KernelFault(Fault::stray_address, "the {} bytes at {:#x} lie in two regions", bytes, address);
          access.pointers[lane] = host;
        });
  });
  if (const auto& monitor = access.warp.cluster->monitor)
    monitor->access(access.warp, {access.operand, false, lanes, addresses});
  access.warp.recorder->add_access(Space::global, lanes, addresses);
}

bool locate_global(const Locator& access, const Spread& spread, LaneMask lanes) {
  GlobalPort& port = access.warp.cluster->global;
  const uint32_t bytes = access.operand.bytes;
  const uint64_t extent = int64_t{spread.layout.highest} - spread.layout.lowest + bytes;
  Segment& segment = port.segment_of(spread.base);
  if (port.operand_sample() != nullptr && !access.operand.writes) port.operand_sample()->note(spread.base);
  if (spread.far || !segment.holds(spread.base + spread.layout.lowest, extent)) {
    locate_global_lanes(access, lanes);
    return false;
  }
  check_and_record(access, Space::global, spread, lanes);
  if (const Touch touch = touch_of(access); port.must_note(segment, touch)) {
    if (is_contiguous(access, spread, lanes) || extent == bytes) {
      port.note(segment, spread.base, extent, touch);
    } else {
      for_each_bit(lanes, [&](int lane) { port.note(segment, spread.at(lane), bytes, touch); });
    }
  }
  return point_at(access, segment.content + (spread.base - segment.address), spread, lanes);
}

void note_shared(const Locator& access, Shadow& shadow, uint32_t offset, uint32_t bytes) {
  if (access.loads()) shadow.check(offset, bytes);
  if (access.operand.writes) shadow.mark(offset, bytes, access.op.poison);
}

bool locate_own_shared(const Locator& access, LaneMask lanes) {
  const Spread spread = measure_narrow(access, kSharedOffsetMask, lanes);
  SharedMemory& shared = access.warp.block->shared;
  const uint32_t bytes = access.operand.bytes;
  shared.check_bounds(spread.base + spread.layout.highest, bytes);
  check_and_record(access, Space::shared, spread, lanes);
  if (shared.shadow.is_kept() && (access.operand.writes || access.op.performs)) {
    if (is_contiguous(access, spread, lanes) || spread.layout.lowest == spread.layout.highest) {
      note_shared(access, shared.shadow, spread.base, spread.layout.highest + bytes);
    } else {
      for_each_bit(lanes, [&](int lane) { note_shared(access, shared.shadow, spread.at(lane), bytes); });
    }
  }
  return point_at(access, shared.data() + spread.base, spread, lanes);
}

[[gnu::noinline]] void locate_cluster_shared(const Locator& access, LaneMask lanes) {
  const Spread spread = measure_narrow(access, ~0U, lanes);
  for_each_bit(lanes, [&](int lane) {
    const auto address = static_cast<uint32_t>(spread.at(lane));
    SharedMemory& shared = access.warp.cluster->block_for(access.warp, address >> kRankShift).shared;
    shared.check_bounds(address & kSharedOffsetMask, access.operand.bytes);
    note_shared(access, shared.shadow, address & kSharedOffsetMask, access.operand.bytes);
    access.pointers[lane] = shared.data() + (address & kSharedOffsetMask);
  });
  check_and_record(access, Space::remote_shared, spread, lanes);
}

void locate_local(const Locator& access, LaneMask lanes) {
  const Spread spread = measure_narrow(access, kSharedOffsetMask, lanes);
  LocalMemory& local = access.warp.local;
  const uint32_t bytes = access.operand.bytes;
  check_and_record(access, Space::local, spread, lanes);
  local.reach(spread.base + spread.layout.lowest, spread.base + spread.layout.highest + bytes);
  const bool alike = spread.layout.lowest == spread.layout.highest;
  const bool cleans = alike && lanes == access.warp.live && bytes >= 4;
  for_each_bit(alike ? lanes & (0 - lanes) : lanes, [&](int lane) {
    if (access.loads()) local.check(spread.at(lane), bytes);
    if (access.operand.writes && (access.op.poison != 0 || cleans))
      local.mark(spread.at(lane), bytes, access.op.poison);
  });
  if (access.op.performs)
    for_each_bit(lanes, [&](int lane) { access.pointers[lane] = local.at(lane, spread.at(lane)); });
}

void spread_pointers(LanePointers& pointers, uint32_t bytes) {
  for (int lane = 1; lane < kWarpLanes; ++lane) pointers[lane] = pointers[0] + lane * bytes;
}

[[gnu::noinline]] bool locate_by_window(const Locator& access, LaneMask lanes) {
  std::array<LaneMask, static_cast<int>(Space::generic)> by_space = {};
  for_each_bit(lanes, [&](int lane) {
    const Address address = wide_address(access.warp, access.operand, lane);
    Space space = space_of_generic(address);
    if (space == Space::shared && static_cast<uint32_t>(address) >> kRankShift != access.warp.block->rank)
      space = Space::remote_shared;
    by_space[static_cast<int>(space)] |= 1U << lane;
  });
  const auto lanes_in = [&](Space space) { return by_space[static_cast<int>(space)]; };
  if (lanes_in(Space::global) != 0) locate_global_lanes(access, lanes_in(Space::global));
  if (lanes_in(Space::local) != 0) locate_local(access, lanes_in(Space::local));
  if (lanes_in(Space::remote_shared) != 0) locate_cluster_shared(access, lanes_in(Space::remote_shared));
  return lanes_in(Space::shared) != 0 && locate_own_shared(access, lanes_in(Space::shared));
}

bool locate_lanes(const Locator& access, LaneMask lanes) {
  switch (access.operand.space) {
    case Space::shared:
      return locate_own_shared(access, lanes);
    case Space::local:
      locate_local(access, lanes);
      return false;
    case Space::remote_shared:
      locate_cluster_shared(access, lanes);
      return false;
    default:
      const Spread spread = measure_wide(access, lanes);
      if (access.operand.space == Space::generic && (spread.far || space_of_generic(spread.base) != Space::global))
        return locate_by_window(access, lanes);
      return locate_global(access, spread, lanes);
  }
}

}  // namespace

Space space_of_generic(Address address) {
  if (address >> 32 == kSharedWindow >> 32) return Space::shared;
  return address - kLocalWindow <= kSharedOffsetMask ? Space::local : Space::global;
}

bool locate(Warp& warp, const Op& op, const MemoryOperand& operand, LaneMask lanes, LanePointers& pointers,
            const AtomicOperator* atomic) {
  return fastest<locate_lanes>()({warp, op, operand, pointers, atomic}, lanes);
}

void locate_each(Warp& warp, const Op& op, const MemoryOperand& operand, LaneMask lanes, LanePointers& pointers,
                 const AtomicOperator* atomic) {
  if (locate(warp, op, operand, lanes, pointers, atomic)) spread_pointers(pointers, operand.bytes);
}

std::vector<Address> global_addresses(const Warp& warp, const MemoryOperand& operand, LaneMask lanes) {
  std::vector<Address> addresses;
  for_each_bit(lanes, [&](int lane) {
    const Address address = wide_address(warp, operand, lane);
    if (space_of_generic(address) == Space::global) addresses.push_back(address);
  });
  return addresses;
}

}  // namespace warpglass::emu
