#include "accelsim/native/event_importer.h"

#include <algorithm>
#include <utility>

#include "accelsim/files/fields.h"

namespace warpglass::accelsim {
namespace {

constexpr Address kWindowBytes = 1 << kRankShift;
constexpr uint32_t kBlockBarriers = 16;

// Calls visit(key, lanes) once for each distinct key.
template <class Key, class Visit>
void for_each_group(LaneMask lanes, const std::array<Key, kWarpLanes>& keys, const Visit& visit) {
  while (lanes != 0) {
    const Key key = keys[std::countr_zero(lanes)];
    LaneMask group = 0;
    for_each_bit(lanes, [&](int lane) { group |= keys[lane] == key ? 1U << lane : 0; });
    visit(key, group);
    lanes &= ~group;
  }
}

// Joins neighbouring elements into rows, and evenly spaced rows of one length into one event.
void add_bulk_rows(const std::vector<Address>& elements, uint32_t element_bytes, WarpRecorder& recorder) {
  std::optional<BulkRows> open;
  for (size_t at = 0; at < elements.size();) {
    const Address first = elements[at];
    uint32_t bytes = 0;
    for (; at < elements.size() && elements[at] == first + bytes; ++at) bytes += element_bytes;
    if (open && open->rows == 1) open->stride = static_cast<int64_t>(first - open->first);
    if (open && open->row_bytes == bytes && first == open->first + static_cast<Address>(open->stride) * open->rows) {
      ++open->rows;
      continue;
    }
    if (open) recorder.add(*open);
    open = BulkRows{.first = first, .row_bytes = bytes};
  }
  if (open) recorder.add(*open);
}

}  // namespace

void EventImporter::begin_warp(const BlockPlace& place, WarpRecorder& recorder) {
  recorder_ = &recorder;
  rank_ = place.rank;
  in_replay_ = false;
  at_barrier_ = 0;
  const Dim3 block = place.block;
  const Dim3 inner = place.in_cluster;
  findings_.ledger.begin_warp(header_.shape.grid.index_of({block.x - inner.x, block.y - inner.y, block.z - inner.z}));
}

void EventImporter::add(const ImportedInstruction& instruction, const Record& record) {
  switch (instruction.op_class) {
    case OpClass::block_barrier:
      return add_block_barrier(instruction, record);
    case OpClass::cluster_arrive:
    case OpClass::cluster_wait:
    case OpClass::warpgroup:
      if (instruction.has_effect) recorder_->add(BarrierArrival{});
      return;
    case OpClass::sleep:
      if (instruction.has_effect) recorder_->add(Sleep{static_cast<uint32_t>(record.immediates[0])});
      return;
    case OpClass::bulk_copy:
      if (record.form->is_bulk) add_bulk(instruction, record);
      return;
    default:
      if (!record.has_addresses()) return;
  }
  switch (instruction.op_class) {
    case OpClass::async_copy:
      return add_async_copy(instruction, record);
    case OpClass::remote_store:
      return add_remote_store(instruction, record);
    case OpClass::mbarrier:
    case OpClass::async_copy_arrive:
      return add_mbarrier(instruction.mbarrier, record);
    default:
      return add_memory_access(instruction, record);
  }
}

// Code that stays inside its block need not put its rank in an address. A rank outside the cluster means the own too.
uint32_t EventImporter::cluster_address(uint32_t address, bool zero_is_a_rank) {
  const uint32_t rank = address >> kRankShift;
  if (rank >= findings_.ranks() || (rank == 0 && !zero_is_a_rank)) return own_address(address);
  findings_.named_ranks |= 1U << rank;
  return address;
}

Space EventImporter::resolve_generic(Address& address) {
  if (header_.local_base != 0 && address - header_.local_base < kWindowBytes) {
    address -= header_.local_base;
    return Space::local;
  }
  const Address offset = address - header_.shared_base;
  if (offset >= kWindowBytes * (header_.architecture >= 90 ? kMostRanks : 1)) return Space::global;
  address = cluster_address(offset, true);
  if (address >> kRankShift != rank_) return Space::remote_shared;
  address &= kSharedOffsetMask;
  return Space::shared;
}

void EventImporter::add_memory_access(const ImportedInstruction& instruction, const Record& record) {
  const LaneMask lanes = record.mask & instruction.lanes;
  if (instruction.space == Space::global) return recorder_->add_access(Space::global, lanes, record.addresses);
  if (instruction.space != Space::generic) {
    std::array<uint32_t, kWarpLanes> offsets;
    for (int lane = 0; lane < kWarpLanes; ++lane) offsets[lane] = record.addresses[lane] & kSharedOffsetMask;
    return recorder_->add_access(instruction.space, lanes, offsets.data());
  }
  LaneAddresses addresses = record.addresses;
  std::array<Space, kWarpLanes> spaces = {};
  for_each_bit(lanes, [&](int lane) { spaces[lane] = resolve_generic(addresses[lane]); });
  for_each_group(lanes, spaces, [&](Space space, LaneMask group) { recorder_->add_access(space, group, addresses); });
}

// A grouped trace has lost the shared addresses, so the lanes write side by side, without conflicts.
void EventImporter::add_async_copy(const ImportedInstruction& instruction, const Record& record) {
  if (record.addresses[std::countr_zero(record.mask)] != 0)
    recorder_->add_access(Space::global, record.mask, record.addresses);
  recorder_->add_strided_access(Space::shared, record.mask, 0, static_cast<int16_t>(instruction.access_bytes));
}

void EventImporter::add_remote_store(const ImportedInstruction& instruction, const Record& record) {
  std::array<uint32_t, kWarpLanes> targets = {};
  std::array<uint32_t, kWarpLanes> barriers = {};
  for_each_bit(record.mask, [&](int lane) {
    targets[lane] = cluster_address(record.addresses[lane], true);
    barriers[lane] = record.addresses[lane] >> 32;
  });
  recorder_->add_access(Space::remote_shared, record.mask, targets.data());
  for_each_group(record.mask, barriers, [&](uint32_t barrier, LaneMask lanes) {
    const int32_t bytes = std::popcount(lanes) * instruction.access_bytes;
    if (barrier != 0) add_checked({MbarrierAction::update, lanes, cluster_address(barrier, true), 0, -bytes});
  });
}

void EventImporter::add_bulk(const ImportedInstruction& instruction, const Record& record) {
  const BulkFields& bulk = record.bulk;
  BulkTransfer transfer = {.direction = instruction.direction,
                           .shared_address = own_address(0),
                           .bytes = std::max(bulk.bytes, bulk.out_of_bounds_bytes),
                           .element_bytes = std::max(record.width, 1U)};
  // Tracers differ in whether `bytes` includes what is out of bounds.
  if (bulk.elements.size() * record.width == bulk.bytes) transfer.bytes = bulk.bytes + bulk.out_of_bounds_bytes;
  const bool is_local_copy = instruction.direction == BulkDirection::shared_to_shared;
  if (instruction.direction == BulkDirection::load || is_local_copy) {
    transfer.barrier = cluster_address(bulk.barrier, is_local_copy);
    transfer.shared_address = transfer.barrier & ~kSharedOffsetMask;
    transfer.multicast = bulk.multicast & ((1U << findings_.ranks()) - 1);
    findings_.named_ranks |= transfer.multicast;
    for_each_bit(transfer.multicast != 0 ? transfer.multicast : 1U << (transfer.barrier >> kRankShift), [&](int rank) {
      findings_.ledger.note_bytes_landing(rank << kRankShift | (transfer.barrier & kSharedOffsetMask));
    });
  }
  recorder_->add(transfer);
  if (is_local_copy) return;
  const bool is_one_piece = bulk.elements.size() == 1 && transfer.bytes > bulk.out_of_bounds_bytes;
  add_bulk_rows(bulk.elements, is_one_piece ? transfer.bytes - bulk.out_of_bounds_bytes : transfer.element_bytes,
                *recorder_);
}

void EventImporter::add_mbarrier(const MbarrierRule& rule, const Record& record) {
  using Kind = MbarrierRule::Kind;
  if (rule.kind == Kind::none || (rule.kind == Kind::test && !in_replay_)) return;
  const size_t destinations = record.form->destinations.size();
  const bool needs_value = rule.kind != Kind::update || rule.arrivals_per_v != 0 || rule.bytes_per_v != 0;
  if (needs_value && record.values.size() <= destinations) {
    findings_.notes.insert("the trace has no register values, so its mbarriers hold no warp back");
    return;
  }
  static constexpr LaneValues kNoValues = {};
  const LaneValues& values =
      needs_value ? record.values[std::min(destinations + 1, record.values.size() - 1)] : kNoValues;
  const LaneMask lanes = rule.kind == Kind::init ? record.mask & -record.mask : record.mask;
  std::array<uint32_t, kWarpLanes> barriers = {};
  for_each_bit(lanes, [&](int lane) {
    const auto address = static_cast<uint32_t>(record.addresses[lane]);
    barriers[lane] = rule.kind == Kind::update ? cluster_address(address, rule.may_be_remote) : own_address(address);
  });
  for_each_group(lanes, barriers, [&](uint32_t barrier, LaneMask group) {
    const uint64_t first_value = values[std::countr_zero(group)];
    if (rule.kind == Kind::init) {
      const MbarrierWord word = MbarrierWord::decode(first_value);
      return add_checked({MbarrierAction::init, group, barrier, word.expected, word.phase ? 1 : 0});
    }
    if (rule.kind != Kind::update)
      return add_checked({MbarrierAction::wait_parity, group, barrier, static_cast<uint32_t>(first_value) >> 31});
    uint32_t sum = 0;
    for_each_bit(group, [&](int lane) { sum += values[lane]; });
    const uint32_t count = std::popcount(group);
    add_checked({MbarrierAction::update, group, barrier, rule.arrivals * count + rule.arrivals_per_v * sum,
                 static_cast<int32_t>(rule.bytes * count + rule.bytes_per_v * sum)});
  });
}

void EventImporter::add_checked(MbarrierEvent event) {
  if (findings_.ledger.admit(event)) recorder_->add(event);
}

void EventImporter::add_block_barrier(const ImportedInstruction& instruction, const Record& record) {
  // Divergent lanes reach a barrier in several records, and the warp arrives once.
  const bool has_arrived = at_barrier_ != 0 && (at_barrier_ & record.mask) == 0;
  at_barrier_ = record.mask | (has_arrived ? at_barrier_ : 0);
  if (has_arrived) return;

  auto [id, threads] = record.immediates;
  const uint64_t block_threads = header_.shape.warps_per_block() * kWarpLanes;
  const bool has_register_id = !record.form->destinations.empty() && threads == 0;
  if (has_register_id ? record.values.empty() : record.immediate_count < 2) {
    // The one number that old tracers give may be the id or the count. Pairing the wrong warps could hang the kernel.
    if (!instruction.only_arrives && (id == 0 || static_cast<uint64_t>(id) >= block_threads))
      return recorder_->add(BarrierArrival{});
    findings_.notes.insert("the trace lacks the operands of named barriers, so they hold no warp back");
    return;
  }
  const int lane = std::countr_zero(record.mask);
  if (has_register_id) threads = std::exchange(id, record.values[0][lane] % kBlockBarriers);
  if (threads == 0 && !record.form->sources.empty() && !record.values.empty()) threads = record.values.back()[lane];
  if (static_cast<uint64_t>(id) >= kBlockBarriers || static_cast<uint64_t>(threads) > kWarpLanes * kWarpLanes)
    throw LineError("there is no barrier {} for {} threads", id, threads);
  recorder_->add(BarrierArrival{static_cast<uint32_t>(id), static_cast<uint32_t>(threads)});
}

}  // namespace warpglass::accelsim
